#include "gpu/sheet.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "base/error.hpp"
#include "gpu/file.hpp"

namespace lanewise::gpu {

Sheet::Sheet(const std::string& name_or_path) : source_(name_or_path) { name_ = read_file(name_or_path, entries_); }

template <class Value>
const Value& Sheet::get(std::string_view key, const char* kind) const {
  const auto found = entries_.find(key);
  if (found == entries_.end())
    throw bad_input("{}: `{}` is missing; give it, or inherit it from a card of `lanewise gpus`", source_, key);
  const Entry& entry = found->second;
  entry.used = true;
  if (const auto* value = std::get_if<Value>(&entry.value)) return *value;
  throw bad_input("{}: `{}` must be {}", entry.place, key, kind);
}

void Sheet::check_range(std::string_view key, double value, double least, double most) const {
  if (value >= least && value <= most) return;
  throw bad_input("{}: `{}` is {}, but must be from {} to {}", entries_.find(key)->second.place, key, value, least,
                  most);
}

double Sheet::number(std::string_view key, double least, double most) const {
  const double value = get<double>(key, "a number");
  check_range(key, value, least, most);
  return value;
}

long long Sheet::whole_number(std::string_view key, long long least, long long most) const {
  const double value = number(key, static_cast<double>(least), static_cast<double>(most));
  if (value != std::floor(value))
    throw bad_input("{}: `{}` must be a whole number", entries_.find(key)->second.place, key);
  return static_cast<long long>(value);
}

const std::vector<double>& Sheet::numbers(std::string_view key, double least, double most) const {
  const auto& values = get<std::vector<double>>(key, "a list of numbers");
  for (const double value : values) check_range(key, value, least, most);
  return values;
}

const std::string& Sheet::text(std::string_view key) const { return get<std::string>(key, "a string"); }

bool Sheet::flag(std::string_view key) const { return has(key) && get<bool>(key, "true or false"); }

std::string Sheet::digest() const {
  std::string text;
  for (const auto& [key, entry] : entries_)
    std::visit([&, &key = key](const auto& value) { text += fmt::format("{}={}\n", key, value); }, entry.value);
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

void Sheet::check_all_used() const {
  for (const auto& [key, entry] : entries_)
    if (!entry.used) throw bad_input("{}: unknown key `{}`", entry.place, key);
}

}  // namespace lanewise::gpu
