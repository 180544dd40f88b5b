#pragma once

#include <functional>
#include <unordered_map>

#include "results/metrics.hpp"
#include "results/reflection.hpp"

namespace lanewise::results {

// Writes any described struct as JSON, piece by piece. A shared value whose type names a kTable is written once, in a
// top-level list of that name, and its place holds its index.
class JsonWriter {
 public:
  using Sink = std::function<void(std::string_view)>;
  explicit JsonWriter(const Sink& sink) : sink_(sink) {}

  template <class Record>
  void document(const Record& record) {
    open('{', false);
    write_fields(record);
    finish_document();
  }

 private:
  struct Table {
    std::vector<std::function<void()>> rows;
    std::unordered_map<const void*, std::size_t> by_address;
  };
  struct Level {
    bool one_line, empty;
  };

  void open(char bracket, bool one_line);
  void close(char bracket);
  void next_element();
  void key(std::string_view name);
  void quoted(std::string_view text);
  void number(double value);
  void finish_document();

  template <class T>
  static bool is_left_out(const T& value, bool sparse) {
    if constexpr (kIsA<T, std::optional> || kIsA<T, std::shared_ptr>) return !value;
    if constexpr (std::is_arithmetic_v<T>) return sparse && value == T{};
    if constexpr (requires { value.empty(); }) return sparse && value.empty();
    return false;
  }

  template <class Record>
  void write_fields(const Record& record) {
    for_each_field(record, [&](std::string_view name, const auto& field) {
      if (is_left_out(field, Sparse<Record>)) return;
      next_element();
      ((out_ += '"') += name) += "\": ";
      write(field);
    });
  }

  template <Tabled T>
  std::size_t row_of(const T& value) {
    Table& table = tables_[T::kTable];
    const auto [row, is_new] = table.by_address.try_emplace(&value, table.rows.size());
    if (is_new) table.rows.push_back([this, &value] { write(value); });
    return row->second;
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      out_ += value ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      out_ += std::to_string(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      number(value);
    } else if constexpr (std::is_enum_v<T>) {
      quoted(name_of(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      quoted(value);
    } else if constexpr (std::is_same_v<T, Dim3>) {
      write(std::array{value.x, value.y, value.z});
    } else if constexpr (std::is_same_v<T, Metrics>) {
      write_members(value.entries());
    } else if constexpr (kIsA<T, std::map>) {
      write_members(value);
    } else if constexpr (kIsA<T, std::optional> || kIsA<T, std::shared_ptr>) {
      if (!value)
        out_ += "null";
      else if constexpr (kIsA<T, std::shared_ptr> && Tabled<std::remove_cvref_t<decltype(*value)>>)
        write(row_of(*value));
      else
        write(*value);
    } else if constexpr (kIsA<T, std::vector> || FixedArray<T>) {
      open('[', std::is_arithmetic_v<typename T::value_type>);
      for (const auto& element : value) {
        next_element();
        write(element);
      }
      close(']');
    } else {
      open('{', Sparse<T>);
      write_fields(value);
      close('}');
    }
  }

  template <class Pairs>
  void write_members(const Pairs& pairs) {
    open('{', false);
    for (const auto& [name, member] : pairs) {
      key(name);
      write(member);
    }
    close('}');
  }

  const Sink& sink_;
  std::string out_;
  std::vector<Level> levels_;
  std::map<std::string_view, Table> tables_;
  std::unordered_map<std::string_view, std::string> quoted_keys_;
};

}  // namespace lanewise::results
