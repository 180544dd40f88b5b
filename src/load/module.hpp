#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::load {

struct Parameter {
  std::uint32_t offset = 0;  // from the first parameter
  std::uint32_t bytes = 0;
};

// What a cubin says about a kernel without decoding it.
struct Kernel {
  std::string name;  // mangled
  std::uint32_t registers = 0;
  std::uint32_t static_shared_bytes = 0;  // as cudaFuncGetAttributes gives it: without the driver's reserved part
  std::uint32_t stack_bytes = 0;          // a thread's frames, as far as the compiler can tell
  std::uint32_t barriers = 0;
  std::uint32_t parameter_offset = 0;  // in constant bank 0
  std::uint32_t parameter_bytes = 0;
  std::vector<Parameter> parameters;
  std::optional<Dim3> max_block;  // __launch_bounds__
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;
};

// Store the address of `symbol`, plus `addend`, as 64 bits at `offset`.
struct Relocation {
  std::uint64_t offset = 0;
  std::string symbol;
  std::int64_t addend = 0;
};

struct Variable {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

// Global or constant data.
struct DataSection {
  std::optional<int> constant_bank;  // none for global memory
  std::string owner;                 // the one function that sees this bank; empty where all do
  std::uint64_t bytes = 0;
  std::vector<std::byte> initial;  // zeros follow, up to `bytes`
  std::vector<Variable> variables;
  std::vector<Relocation> relocations;
};

// One cubin: the device code and data of a translation unit, or of a linked program.
class Module {
 public:
  virtual ~Module() = default;

  // Decodes the kernel on first use. Thread-safe.
  virtual std::shared_ptr<const sass::Code> code(const Kernel& kernel) const = 0;
  // Has these kernels disassembled together, on all cores, so that code() finds them ready. Thread-safe.
  virtual void prepare(const std::vector<const Kernel*>& /*wanted*/) const {}

  int sm_version = 0;
  std::string compiler_version;  // "13.0.88"; empty where the cubin does not say
  std::vector<Kernel> kernels;
  std::vector<std::string> functions;  // the name of each code section, kernels included
  std::vector<DataSection> data;
};

// Throws where `image` is not a whole cubin.
std::shared_ptr<const Module> read_cubin(std::vector<std::byte> image);

}  // namespace lanewise::load
