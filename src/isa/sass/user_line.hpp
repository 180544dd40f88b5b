#pragma once

#include <string_view>

#include "base/source_line.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

// Whether a file comes with the CUDA toolkit, the C++ library or Triton, rather than from the kernel's author.
bool is_library_file(std::string_view path);

// The innermost line of the stack that the author wrote; the outermost where it is all library code.
SourceLine user_line(const InlineStack& stack);
SourceLine user_line(const Code& code, const Instruction& instruction);

}  // namespace lanewise::sass
