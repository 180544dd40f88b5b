#include "load/scalar.hpp"

#include <bit>
#include <cstring>

#include "base/scan.hpp"
#include "base/sixteen_bit_float.hpp"

namespace lanewise::load {
namespace {

using Kind = Scalar::Kind;

struct ScalarNames {
  std::string_view names;
  Scalar scalar;
};
constexpr ScalarNames kScalars[] = {
    {"float", {Kind::kFloat, 4}},
    {"double", {Kind::kFloat, 8}},
    {"half __half c10::Half", {Kind::kFloat, 2}},
    {"__nv_bfloat16 nv_bfloat16 c10::BFloat16", {Kind::kBfloat, 2}},
    {"bool", {Kind::kBool, 1}},
    {"char int8_t", {Kind::kSigned, 1}},
    {"uchar uint8_t", {Kind::kUnsigned, 1}},
    {"short int16_t", {Kind::kSigned, 2}},
    {"ushort uint16_t", {Kind::kUnsigned, 2}},
    {"int int32_t", {Kind::kSigned, 4}},
    {"uint uint32_t", {Kind::kUnsigned, 4}},
    {"long longlong int64_t ptrdiff_t ssize_t intptr_t", {Kind::kSigned, 8}},
    {"ulong ulonglong uint64_t size_t uintptr_t", {Kind::kUnsigned, 8}},
};

std::optional<Scalar> scalar_named(std::string_view name) {
  for (const ScalarNames& row : kScalars)
    if (scan::is_one_of(name, row.names)) return row.scalar;
  return std::nullopt;
}

// "unsigned long long int const" becomes "ulonglong".
std::string as_one_word(std::string_view name) {
  std::string sign, size;
  while (!name.empty()) {
    std::string_view word = scan::take_until(name, ' ');
    scan::take(word, "std::");
    if (word == "unsigned")
      sign = "u";
    else if (!scan::is_one_of(word, "const signed int"))
      size += word;
  }
  return sign + (size.empty() ? "int" : size);
}

}  // namespace

std::string Scalar::name() const {
  constexpr const char* kStems[] = {"int", "uint", "bool", "float", "bfloat"};
  return kStems[static_cast<int>(kind)] + (kind == Kind::kBool ? "" : std::to_string(8 * bytes));
}

void Scalar::store(double value, std::byte* to) const {
  std::uint64_t bits = 0;
  if (!is_real())
    bits = static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
  else if (bytes == 2)
    bits = sixteen_bit_float(value, kind == Kind::kBfloat);
  else
    bits = bytes == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : std::bit_cast<std::uint64_t>(value);
  std::memcpy(to, &bits, bytes);
}

std::optional<BuiltInType> built_in_type(std::string_view name) {
  std::string word = as_one_word(name);
  if (word == "dim3") word = "uint3";
  if (word.ends_with("_16a") || word.ends_with("_32a")) word.resize(word.size() - 4);
  if (const std::optional<Scalar> scalar = scalar_named(word)) return BuiltInType{*scalar};
  const std::optional<Scalar> lane = scalar_named(std::string_view(word).substr(0, word.size() - 1));
  if (!lane || word.back() < '1' || word.back() > '4') return std::nullopt;
  return BuiltInType{*lane, static_cast<std::uint32_t>(word.back() - '0')};
}

}  // namespace lanewise::load
