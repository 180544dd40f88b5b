#pragma once

#include <cstdint>
#include <optional>

#include "exec/lowering.hpp"

namespace lanewise::exec {

struct IntegerType {
  std::uint16_t bits = 32, is_signed = 1;

  std::uint64_t greatest() const { return ~std::uint64_t{0} >> (64 - bits + is_signed); }
  std::int64_t least() const { return is_signed != 0 ? static_cast<std::int64_t>(~greatest()) : 0; }
  int words() const { return bits == 64 ? 2 : 1; }
};

inline std::optional<IntegerType> take_integer_type(Lowering& in) {
  const auto at = in.take_one_of({"U2", "S2", "U4", "S4", "U8", "S8", "U16", "S16", "U32", "S32", "U64", "S64"});
  if (!at) return std::nullopt;
  return IntegerType{static_cast<std::uint16_t>(2 << *at / 2), static_cast<std::uint16_t>(*at % 2)};
}

}  // namespace lanewise::exec
