#include "base/wording.hpp"

#include <fmt/core.h>

#include <cmath>
#include <initializer_list>

namespace lanewise {
namespace {

std::string in_units(double value, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{} {}", rounded_text(value), *unit);
}

}  // namespace

std::string rounded_text(double value) {
  return std::abs(value) >= 999.5 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string count_text(double count) {
  if (std::abs(count) >= 1e6) return in_units(count / 1e6, {"M", "G", "T"});
  std::string text = rounded_text(count);
  if (std::abs(count) >= 999.5) text.insert(text.end() - 3, ',');
  return text;
}

std::string bytes_text(double bytes) { return in_units(bytes, {"B", "kB", "MB", "GB", "TB"}); }

std::string duration_text(double nanoseconds) { return in_units(nanoseconds, {"ns", "us", "ms", "s"}); }

std::string percent_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share != 0 && std::abs(share) < 0.0995 ? 1 : 0);
}

std::string shape_text(Dim3 extent) {
  if (extent.z != 1) return fmt::format("{}x{}x{}", extent.x, extent.y, extent.z);
  return extent.y != 1 ? fmt::format("{}x{}", extent.x, extent.y) : std::to_string(extent.x);
}

std::string position_text(Dim3 position) { return fmt::format("({}, {}, {})", position.x, position.y, position.z); }

std::string counted(std::uint64_t count, std::string_view noun) {
  const std::string_view ending = count == 1 ? "" : noun.ends_with('s') || noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", count_text(static_cast<double>(count)), noun, ending);
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return joined(items, "");
  return joined({items.begin(), items.end() - 1}, ", ") + " and " + items.back();
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) (text += &item == items.data() ? "" : separator) += item;
  return text;
}

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

}  // namespace lanewise
