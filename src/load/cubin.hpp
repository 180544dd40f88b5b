#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "load/elf.hpp"
#include "load/module.hpp"

namespace lanewise::load {

// A section of code.
struct CubinFunction {
  std::string name;
  std::uint32_t symbol = 0;  // nvdisasm picks functions by this
  std::uint64_t bytes = 0;
  std::vector<std::size_t> callees;  // the other sections that it may call
};

struct CubinContents {
  int sm_version = 0;
  std::string compiler_version;
  std::vector<Kernel> kernels;
  std::vector<CubinFunction> functions;
  std::vector<DataSection> data;
};

int cubin_sm_version(const ElfFile& cubin);

CubinContents parse_cubin(std::span<const std::byte> image);

}  // namespace lanewise::load
