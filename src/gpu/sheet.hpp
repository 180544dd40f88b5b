#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace lanewise::gpu {

inline constexpr int kFileFormatVersion = 1;

// The values of a GPU file and of those that it inherits from, under dotted keys such as "l2.latency".
// Each getter throws an Error, naming the file and line, where the value is absent, of another type or out of range.
class Sheet {
 public:
  struct Entry {
    std::variant<double, bool, std::string, std::vector<double>> value;
    std::string origin;
    std::string place;  // "file:line"
    mutable bool used = false;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  // A built-in file by name, or any other by path.
  explicit Sheet(const std::string& name_or_path);

  const std::string& name() const { return name_; }
  const Entries& entries() const { return entries_; }
  bool has(std::string_view key) const { return entries_.contains(key); }

  double number(std::string_view key, double least, double most) const;
  long long whole_number(std::string_view key, long long least, long long most) const;
  const std::vector<double>& numbers(std::string_view key, double least, double most) const;
  const std::string& text(std::string_view key) const;
  bool flag(std::string_view key) const;  // false where absent

  // Sixteen hexadecimal digits that change with any value.
  std::string digest() const;

  // Throws where a key has not been asked for, which catches misspellings.
  void check_all_used() const;

 private:
  template <class Value>
  const Value& get(std::string_view key, const char* kind) const;
  void check_range(std::string_view key, double value, double least, double most) const;

  std::string name_;
  std::string source_;
  Entries entries_;
};

}  // namespace lanewise::gpu
