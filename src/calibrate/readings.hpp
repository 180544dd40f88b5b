#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "load/module.hpp"

namespace lanewise::calibrate {

struct Device {
  int sm_version = 0;
  std::string product;
};

// What a benchmark means to time.
struct ExpectedLoop {
  std::string kernel;
  std::size_t count = 0;
  std::string opcodes;  // separated by spaces
};

// What the benchmarks printed.
struct Readings {
  std::map<std::string, double> values;  // by their keys in a GPU file
  std::vector<ExpectedLoop> loops;
};

Readings parse_readings(std::string_view output);

// Throws where the compiler has changed a loop into something else.
void check_loops(const Readings& readings, const load::Module& benchmarks);

// It inherits what was not measured from the nearest built-in card.
std::string gpu_file_text(const Device& device, const Readings& readings);

}  // namespace lanewise::calibrate
