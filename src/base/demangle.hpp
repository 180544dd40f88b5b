#pragma once

#include <string>
#include <string_view>

namespace lanewise {

// "void scale<4>(float*)" for its mangled name. Any other name comes back as it is.
std::string demangle(const std::string& name);

// A demangled signature without its return type and parameters: "ns::scale<4>".
std::string_view function_name(std::string_view signature);

}  // namespace lanewise
