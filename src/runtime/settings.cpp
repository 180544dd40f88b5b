#include "runtime/settings.hpp"

#include <iomanip>
#include <sstream>

namespace lanewise::runtime {
namespace {

// Text goes in quotes, and the rest as it is.
template <class Field>
decltype(auto) delimited(Field& field) {
  if constexpr (std::is_arithmetic_v<Field>)
    return (field);
  else
    return std::quoted(field);
}

}  // namespace

std::string pack(const Settings& settings) {
  std::ostringstream packed;
  packed.imbue(std::locale::classic());
  std::apply([&](auto&... field) { ((packed << delimited(field) << ' '), ...); }, settings.fields());
  return packed.str();
}

Settings unpack_settings(const std::string& packed) {
  Settings settings;
  std::istringstream words(packed);
  words.imbue(std::locale::classic());
  std::apply([&](auto&... field) { (words >> ... >> delimited(field)); }, settings.fields());
  return settings;
}

}  // namespace lanewise::runtime
