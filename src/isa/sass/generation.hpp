#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

// Where the driver puts a launch's values in constant bank 0, and how code is laid out.
struct Generation {
  int first_sm = 0;
  std::string_view name;
  std::uint32_t parameters = 0;
  std::uint32_t block_dim = 0;  // x, y and z; gridDim follows
  std::uint32_t stack_top = 0;  // Fermi keeps it in bank 1
  std::optional<std::uint32_t> memory_descriptor;
  std::uint32_t instruction_bytes = 16;
  std::uint32_t bundle_bytes = 0;  // each begins with a scheduling word; 0 where there are none
};

const Generation& generation(int sm_version);

// "blockDim.x" and the like; empty for a parameter or any other constant.
std::string_view launch_constant_name(int sm_version, int bank, std::int64_t offset);

// 90 for "sm_90a", "compute_90" or "90".
std::optional<int> parse_sm_version(std::string_view text);

struct InferredArchitecture {
  int sm_version = 0;
  std::string evidence;  // the instruction that shows it; empty where nothing does
};
// Takes `preferred` where the code allows it.
InferredArchitecture infer_architecture(std::span<const Instruction> instructions, bool has_addresses, int preferred);

}  // namespace lanewise::sass
