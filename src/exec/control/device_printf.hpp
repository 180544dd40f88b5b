#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace lanewise::exec {

using ByteReader = std::function<std::uint8_t(std::uint64_t address)>;

std::string read_string(const ByteReader& read, std::uint64_t address);

struct Printed {
  std::string text;
  std::uint32_t arguments = 0;  // what printf returns on a GPU
};

// `arguments` is the address of the values, each at its natural alignment.
Printed device_printf(const ByteReader& read, std::uint64_t format, std::uint64_t arguments);

}  // namespace lanewise::exec
