#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exec/memory/footprint.hpp"
#include "exec/op.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::exec {

// The address of a function or variable; none where the module does not define it.
using SymbolResolver = std::function<std::optional<std::uint64_t>(std::string_view name)>;

// A kernel's code, lowered to operations. It serves any number of launches.
struct Program {
  // A run is straight-line code: it goes from an instruction to the next one that can change a warp's course.
  struct Entry {
    std::uint32_t first_op = 0;
    std::uint32_t run_length = 0;  // in instructions
  };

  // A slot of the constant pool. Those that mirror a constant bank are filled as each launch starts.
  struct Constant {
    std::uint32_t value = 0;  // or the byte offset in the bank
    int bank = -1;
    std::uint32_t section = 0;
    auto operator<=>(const Constant&) const = default;
  };

  // One instruction's accesses to one memory space.
  struct Site {
    std::uint32_t instruction = 0;
    Space space = Space::kGlobal;
    AccessKind kind = AccessKind::kLoad;
    std::uint32_t bytes = 0;  // for each lane
    Banking banking = Banking::kStore;
  };

  std::uint64_t id = 0;  // no two programs of a process share it
  std::shared_ptr<const sass::Code> code;
  std::vector<Op> ops;
  std::vector<Entry> entries;       // one an instruction, and one for running off the end
  std::vector<Constant> constants;  // from the pool's end backwards
  std::vector<std::uint64_t> section_addresses;
  std::vector<std::string> refusals;  // why an instruction cannot run; raised if a warp reaches it
  std::uint32_t registers = 0, uniform_registers = 0;
  std::vector<Slot> read_before_written;  // the registers that some lane may read so
  std::vector<Site> sites;
  std::uint32_t barriers = 0;
  bool talks_across_blocks = false;  // through fences, volatile loads or the results of atomics
  bool may_wait_on_blocks = false;   // it has volatile loads
  bool reads_shared_size = false;    // as code does that looks for the driver's part of shared memory
  bool has_float_reductions = false;
  // Set where a result may depend on more than the launch's arguments and memory, or go elsewhere than to memory.
  bool has_side_channels = false;

  std::uint32_t section_of(std::uint32_t instruction) const;
  std::uint64_t address_of(std::uint32_t instruction) const;
  std::optional<std::uint32_t> instruction_at(std::uint64_t address) const;
};

Program lower(std::shared_ptr<const sass::Code> code, const SymbolResolver& resolve);

// The addresses of the functions that the driver supplies to device code, such as vprintf.
std::optional<std::uint64_t> system_call_address(std::string_view name);
// A call to this address stops the run, naming Launch::missing_functions[index].
std::uint64_t missing_function_address(std::size_t index);

}  // namespace lanewise::exec
