#include "base/kernel_name.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <regex>
#include <string_view>

#include "base/error.hpp"

namespace lanewise {
namespace {

// Takes a balanced group such as "(float*, int)" off the end of `text`.
void drop_trailing_group(std::string_view& text, char open, char close) {
  if (!text.ends_with(close)) return;
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += static_cast<int>(text[at] == close) - static_cast<int>(text[at] == open);
    if (depth == 0) {
      text = text.substr(0, at);
      return;
    }
  }
}

}  // namespace

std::string demangled(const std::string& mangled) {
  if (!mangled.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : mangled;
}

std::string name_without_parameters(std::string_view signature) {
  if (signature.starts_with("void ")) signature.remove_prefix(5);
  drop_trailing_group(signature, '(', ')');
  return std::string(signature);
}

std::string function_name(const std::string& mangled) {
  const std::string whole = demangled(mangled);
  std::string_view name = whole;
  drop_trailing_group(name, '(', ')');
  drop_trailing_group(name, '<', '>');
  return std::string(name.substr(name.find_last_of(": ") + 1));
}

KernelFilter kernel_filter(const std::string& pattern, const std::string& base) {
  constexpr std::string_view kRegexPrefix = "regex:";
  if (!pattern.starts_with(kRegexPrefix)) {
    return [pattern](const std::string& mangled) {
      return pattern.empty() || pattern == mangled || pattern == function_name(mangled) ||
             pattern == demangled(mangled);
    };
  }
  try {
    return [expression = std::regex(pattern.substr(kRegexPrefix.size())), base](const std::string& mangled) {
      if (base == "mangled") return std::regex_search(mangled, expression);
      return std::regex_search(base == "demangled" ? demangled(mangled) : function_name(mangled), expression);
    };
  } catch (const std::regex_error& error) {
    throw bad_input("the kernel name '{}' is not a regular expression: {}", pattern, error.what());
  }
}

}  // namespace lanewise
