#include "base/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace lanewise {

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;  // a kernel named `f` would otherwise be read as the type float
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : name;
}

std::string_view function_name(std::string_view signature) {
  if (signature.starts_with("void ")) signature.remove_prefix(5);
  if (!signature.ends_with(')')) return signature;
  int depth = 0;
  for (std::size_t index = signature.size(); index-- > 0;) {
    depth += (signature[index] == ')') - (signature[index] == '(');
    if (depth == 0) return signature.substr(0, index);
  }
  return signature;
}

}  // namespace lanewise
