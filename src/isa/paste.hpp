#pragma once

#include <string>
#include <string_view>
#include <vector>

// What browsers, terminals and Markdown do to a listing of any vendor's code.
namespace lanewise::isa {

// Moves `text` past its first line, whatever ends it.
std::string_view take_line(std::string_view& text);

// The line without invisible marks, colour codes and Markdown's escapes, and with typographic spaces, dashes, quotes
// and ellipses in ASCII. `storage` holds the result where it differs.
std::string_view plain_line(std::string_view line, std::string& storage);

// Every line made plain, less its margin (`>`, `- `, `|`, `#`) and any table bars after it. A fence becomes an empty
// line. Line numbers stay, since only the dialect can tell them from its own.
std::vector<std::string> clean_lines(std::string_view text);

}  // namespace lanewise::isa
