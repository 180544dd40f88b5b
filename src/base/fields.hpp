#pragma once

#include <string_view>
#include <tuple>

// Lists a struct's fields once, for JSON, for reading JSON back and for streaming between processes:
//
//   struct Loop {
//     int line = 0;
//     std::optional<double> cycles;
//     LANEWISE_FIELDS(line, cycles)
//   };
//
// A field is a number, bool, std::string, enum, Dim3, SourceLine or another such struct, or a std::vector, std::array,
// std::optional or string-keyed std::map of those. Its name is its JSON key, less any trailing underscore (`static_`).
// An empty optional is left out, and a key that a saved report lacks leaves the field at its default.
#define LANEWISE_FIELDS(...)                                    \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  auto fields() { return std::tie(__VA_ARGS__); }               \
  auto fields() const { return std::tie(__VA_ARGS__); }

// The same, but JSON leaves out zeros and empty strings and lists. Every field's default must be one of those.
#define LANEWISE_SPARSE_FIELDS(...)     \
  static constexpr bool kSparse = true; \
  LANEWISE_FIELDS(__VA_ARGS__)

// Beside an enum that counts from 0: the names of its values in JSON, in order.
#define LANEWISE_ENUM_NAMES(Enum, ...)                                     \
  constexpr std::string_view name_of(Enum value) {                         \
    constexpr std::string_view kNames[] = {__VA_ARGS__};                   \
    const auto index = static_cast<std::size_t>(value);                    \
    return index < std::size(kNames) ? kNames[index] : std::string_view{}; \
  }
