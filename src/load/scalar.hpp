#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lanewise::load {

// A number as a kernel holds it.
struct Scalar {
  enum class Kind : std::uint8_t { kSigned, kUnsigned, kBool, kFloat, kBfloat };
  Kind kind = Kind::kSigned;
  std::uint32_t bytes = 4;

  bool is_real() const { return kind == Kind::kFloat || kind == Kind::kBfloat; }
  std::string name() const;  // NumPy's: "int32", "float16"
  bool operator==(const Scalar&) const = default;

  // Rounds to the nearest, and writes `bytes` bytes.
  void store(double value, std::byte* to) const;
};

// A scalar, or a vector type such as float4.
struct BuiltInType {
  Scalar scalar;
  std::uint32_t lanes = 1;
};

// By its name in C++, with or without `const`.
std::optional<BuiltInType> built_in_type(std::string_view name);

}  // namespace lanewise::load
