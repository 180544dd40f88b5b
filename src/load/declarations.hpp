#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Names and types picked out of C++ text. Machine code keeps neither, and the text may be a forum post, so this is a
// search rather than a parse.
namespace lanewise::load {

struct Declaration {
  std::string type;       // "const float*"
  std::string name;       // empty where it has none
  unsigned elements = 1;  // of an array member
};

struct FunctionDeclaration {
  std::string name;
  std::vector<Declaration> parameters;
};

// The text with its comments blanked out.
std::string without_comments(std::string_view text);

// The functions marked with `keyword`, which is "__global__" or "__device__".
std::vector<FunctionDeclaration> declared_functions(std::string_view text, std::string_view keyword);

// The data members of a struct or class; none where it is not defined here, or has members that cannot be followed.
std::optional<std::vector<Declaration>> declared_members(std::string_view text, std::string_view name);

// The parameters in the last parentheses of "void scale<float>(float*, int)"; none where there are no parentheses.
std::optional<std::vector<Declaration>> signature_parameters(std::string_view signature);

}  // namespace lanewise::load
