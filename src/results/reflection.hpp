#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/dim3.hpp"
#include "base/source_line.hpp"

// What the serialisers need to walk the structs that base/fields.hpp describes.
namespace lanewise::results {

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
concept FixedArray = std::is_same_v<T, std::array<typename T::value_type, std::tuple_size<T>::value>>;

template <class T>
concept Sparse = T::kSparse;

template <class T>
concept Tabled = requires {
  T::kTable;
};

template <std::size_t kCount>
constexpr std::array<std::string_view, kCount> split_field_names(std::string_view list) {
  std::array<std::string_view, kCount> names;
  for (std::string_view& name : names) {
    list.remove_prefix(list.find_first_not_of(", "));
    name = list.substr(0, list.find_first_of(", "));
    list.remove_prefix(name.size());
    if (name.ends_with('_')) name.remove_suffix(1);
  }
  return names;
}

// Calls visit(name, field) for each field of `record`, which may be const.
template <class Record, class Visit>
void for_each_field(Record& record, Visit&& visit) {
  using Plain = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Plain, SourceLine>) {
    visit("file", record.file);
    visit("line", record.line);
  } else {
    static constexpr auto kNames = split_field_names<std::tuple_size_v<decltype(record.fields())>>(Plain::kFieldNames);
    std::size_t index = 0;
    std::apply([&](auto&... field) { (visit(kNames[index++], field), ...); }, record.fields());
  }
}

}  // namespace lanewise::results
