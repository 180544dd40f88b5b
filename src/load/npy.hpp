#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "load/scalar.hpp"

namespace lanewise::load {

struct NumpyArray {
  std::optional<Scalar> element;  // a complex number's part; none for records and raw bytes
  std::uint64_t elements = 0;
  std::span<const std::byte> data;  // points into the file
};

// Reads what numpy.save wrote. Throws where a kernel could not use the bytes as they are.
NumpyArray read_npy(std::string_view file);

}  // namespace lanewise::load
