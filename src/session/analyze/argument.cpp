#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "load/npy.hpp"
#include "session/analyze/launch_plan.hpp"

namespace lanewise::session {
namespace {

using Kind = Argument::Kind;

// 1000000, 1_000_000, 0x40, 1e6, 2^20, 1<<20, 0.5f or true. A long double holds any 64-bit integer.
std::optional<long double> parse_number(std::string_view written) {
  if (written == "true" || written == "false") return written == "true" ? 1 : 0;
  std::string plain(written);
  std::erase_if(plain, [](char c) { return c == '_' || c == '\'' || c == ' '; });
  std::string_view text = plain;
  const int sign = scan::take(text, '-') ? -1 : 1;
  scan::take(text, '+');
  if (scan::take(text, "0x")) {
    const std::optional<std::uint64_t> bits = scan::to_number(text, 16);
    return bits ? std::optional(sign * static_cast<long double>(*bits)) : std::nullopt;
  }
  if (scan::take(text, "2^") || scan::take(text, "2**") || scan::take(text, "1<<")) {
    const std::uint64_t power = scan::to_number(text).value_or(64);
    return power < 64 ? std::optional(sign * static_cast<long double>(std::uint64_t{1} << power)) : std::nullopt;
  }
  if (const std::optional<std::uint64_t> whole = scan::to_number(text)) return sign * static_cast<long double>(*whole);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !(text.empty() || text == "f")) return std::nullopt;
  return sign * value;
}

// An integer of either signedness may have any of its bit patterns.
bool fits(load::Scalar scalar, long double value) {
  if (scalar.is_real()) return true;
  const long double range = 2.0L * static_cast<long double>(std::uint64_t{1} << (8 * scalar.bytes - 1));
  if (!(value >= -range / 2 && value < range)) return false;
  return value < 0 ? value == static_cast<std::int64_t>(value) : value == static_cast<std::uint64_t>(value);
}

}  // namespace

const Parameter* parameter_named(const std::vector<Parameter>& parameters, std::string_view assignment) {
  const std::string_view name = scan::trimmed(scan::take_until(assignment, '='));
  for (const Parameter& parameter : parameters)
    if (parameter.name == name) return &parameter;
  for (const Parameter& parameter : parameters) {
    const std::string field = parameter.name.substr(std::min(parameter.name.find('.'), parameter.name.size()));
    if (name == fmt::format("arg{}{}", parameter.position, field)) return &parameter;
  }
  return nullptr;
}

std::span<const std::byte> read_array(const Argument& argument, const FileContents& file) {
  const Parameter& parameter = *argument.parameter;
  load::NumpyArray array;
  try {
    array = load::read_npy(file.text());
  } catch (const Error& error) {
    throw bad_input("cannot use {} for {}: {}", argument.path, parameter.name, error.what());
  }
  // Bytes may hold anything, and NumPy has no bfloat16.
  const auto& wanted = parameter.scalar;
  if (wanted && array.element && wanted->bytes > 1 && parameter.type != "pointer" &&
      (wanted->bytes != array.element->bytes ||
       (wanted->is_real() != array.element->is_real() && wanted->kind != load::Scalar::Kind::kBfloat)))
    throw bad_input("{} holds {}, but {} points to {}; save it with .astype('{}')", argument.path,
                    array.element->name(), parameter.name, wanted->name(), wanted->name());
  return array.data;
}

Argument parse_argument(const Parameter& parameter, std::string_view value) {
  value = scan::trimmed(value);
  Argument argument{.parameter = &parameter, .guessed = false};
  const std::optional<long double> number = parse_number(value);
  const load::Scalar scalar = parameter.scalar.value_or(load::Scalar{});
  if (number && !fits(scalar, *number))
    throw bad_input("--arg {}={}: that is no {}", parameter.name, value, scalar.name());
  argument.number = static_cast<double>(number.value_or(0));
  if (!parameter.is_pointer) {
    if (!number)
      throw bad_input("--arg {0}={1}: {0} is of type {2}, and takes a number", parameter.name, value, parameter.type);
    if (scalar.is_real())
      scalar.store(argument.number, reinterpret_cast<std::byte*>(&argument.bits));
    else
      argument.bits = *number < 0 ? static_cast<std::int64_t>(*number) : static_cast<std::uint64_t>(*number);
  } else if (value == "zeros" || value == "random" || number) {
    argument.kind = value == "random" ? Kind::kRandom : argument.number == 0 ? Kind::kZeros : Kind::kFilled;
  } else if (value.ends_with(".npy") || value.ends_with(".npz")) {
    argument.kind = Kind::kFile;
    argument.path = value;
    argument.buffer_bytes = read_array(argument, FileContents(argument.path)).size();
  } else if (value != "null") {
    throw bad_input(
        "--arg {0}={1}: {0} is a pointer, and takes zeros, random, a number to fill it with, null or FILE.npy",
        parameter.name, value);
  }
  return argument;
}

}  // namespace lanewise::session
