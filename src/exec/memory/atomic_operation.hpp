#pragma once

#include <cstdint>

#include "exec/lowering.hpp"
#include "exec/memory/reductions.hpp"

namespace lanewise::exec {

// How an atomic combines a value in memory with its operand.
struct AtomicOperation {
  std::uint32_t bytes;
  bool is_float;
  ApplyUpdates apply;
  // Leaves each old value in place of its operand. With `contended`, other threads may be doing the same.
  void (*fetch)(Update* updates, std::size_t count, bool contended);
};

struct AtomicForm {
  std::uint32_t operation;  // for atomic_operation()
  std::uint32_t elements;   // of a vector
};

// Takes the modifiers that name the operation and its type.
AtomicForm take_atomic_form(Lowering& in);
std::optional<std::uint32_t> find_atomic_operation(std::string_view name, std::string_view type);  // "ADD", "F32"
const AtomicOperation& atomic_operation(std::uint32_t index);

}  // namespace lanewise::exec
