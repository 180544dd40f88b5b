#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace lanewise {

// "void ns::scale<float>(float*, int)". A name that is not mangled comes back as it is.
std::string demangled(const std::string& mangled);

// "ns::scale<float>", from that signature.
std::string name_without_parameters(std::string_view signature);

// What ncu calls the function name: "scale", with no scope, template arguments or parameters.
std::string function_name(const std::string& mangled);

// Says of a mangled name whether the kernel is wanted.
using KernelFilter = std::function<bool(const std::string& mangled)>;

// ncu's --kernel-name: a whole name, or "regex:" and an expression to search for. `base` is --kernel-name-base:
// "function", "demangled" or "mangled". A whole name may be given in any of those forms. An empty one takes all.
KernelFilter kernel_filter(const std::string& pattern, const std::string& base = "function");

}  // namespace lanewise
