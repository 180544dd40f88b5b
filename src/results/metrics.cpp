#include "results/metrics.hpp"

#include <deque>
#include <mutex>
#include <string>
#include <unordered_set>

namespace lanewise::results {
namespace {

struct NameTable {
  std::mutex mutex;
  std::deque<std::string> storage;
  std::unordered_set<std::string_view> names;
};

std::string_view interned(std::string_view name) {
  // Never destroyed: a program may launch kernels from its own static destructors.
  static NameTable& table = *new NameTable;
  const std::lock_guard lock(table.mutex);
  const auto found = table.names.find(name);
  return found != table.names.end() ? *found : *table.names.insert(table.storage.emplace_back(name)).first;
}

}  // namespace

void Metrics::set(std::string_view name, double value) {
  name = interned(name);
  for (Entry& entry : entries_) {
    if (entry.first.data() == name.data()) {
      entry.second = value;
      return;
    }
  }
  entries_.emplace_back(name, value);
}

std::optional<double> Metrics::find(std::string_view name) const {
  for (const Entry& entry : entries_)
    if (entry.first == name) return entry.second;
  return std::nullopt;
}

Metrics Metrics::with_values(const std::vector<double>& values) const {
  Metrics result = *this;
  for (std::size_t index = 0; index < entries_.size(); ++index) result.entries_[index].second = values.at(index);
  return result;
}

}  // namespace lanewise::results
