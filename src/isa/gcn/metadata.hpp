#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "isa/gcn/function.hpp"

namespace lanewise::gcn {

// Gathers what a listing says around its code: directives, the compiler's comments, RGA's statistics and YAML.
class MetadataReader {
 public:
  // `current` is the function whose code came last, if any has.
  void read(std::string_view line, Function* current);

  // Gives a function what the listing says of it by name, and the listing's architecture.
  void complete(std::span<Function> functions) const;

  const std::string& architecture() const { return architecture_; }
  const SourceLine& source() const { return source_; }

 private:
  void read_location(std::string_view name, std::string_view line);

  std::string architecture_;
  std::map<std::uint64_t, std::string> files_;
  SourceLine source_;
  std::multimap<std::string, Metadata, std::less<>> by_name_;
  Metadata unnamed_;  // YAML's keys are sorted, so some come before the kernel's name
  Metadata* named_ = nullptr;
};

}  // namespace lanewise::gcn
