#include "load/declarations.hpp"

#include <algorithm>

#include "base/scan.hpp"

namespace lanewise::load {
namespace {

using namespace scan;
using Text = std::string_view;

constexpr std::size_t kLongestDeclaration = 8192;

// The text up to the first of `ends` that no brackets enclose. The end itself stays in `text`.
Text take_balanced(Text& text, Text ends) {
  int depth = 0;
  return take_while(text, [&](char c) {
    if (depth <= 0 && ends.find(c) != Text::npos) return false;
    depth += static_cast<int>(contains("(<[{", {&c, 1})) - static_cast<int>(contains(")>]}", {&c, 1}));
    return true;
  });
}

Text last_word(Text text) {
  text = trimmed(text);
  const auto start = std::find_if_not(text.rbegin(), text.rend(), is_word);
  return text.substr(text.rend() - start);
}

std::string without_qualifiers(Text type) {
  std::string plain;
  while (!type.empty()) {
    const Text word = take_while(type, is_word);
    if (!is_one_of(word, "__restrict__ __restrict restrict __grid_constant__ volatile struct register")) plain += word;
    plain += take_while(type, [](char c) { return !is_word(c); });
  }
  for (const Text spaced : {"  ", " *", " &"})
    for (std::size_t at = plain.find(spaced); at != std::string::npos; at = plain.find(spaced)) plain.erase(at, 1);
  return std::string(trimmed(plain));
}

Declaration read_declaration(Text text) {
  text = take_balanced(text, "=");
  Declaration declaration;
  if (const std::size_t bracket = text.find('['); bracket != Text::npos) {
    Text extent = text.substr(bracket + 1);
    declaration.elements = to_number(take_until(extent, ']')).value_or(0) & 0xffff;
    if (!trimmed(extent).empty()) declaration.elements = 0;
    text = text.substr(0, bracket);
  }
  text = trimmed(text);
  const Text name = last_word(text), before = trimmed(text.substr(0, text.size() - name.size()));
  const bool is_named = !before.empty() && before != "const" && !before.ends_with("::") &&
                        !is_one_of(name, "int long short char double float const unsigned restrict __restrict__");
  declaration.type = without_qualifiers(is_named ? before : text);
  if (is_named) declaration.name = name;
  return declaration;
}

std::vector<Declaration> read_parameters(Text list) {
  std::vector<Declaration> parameters;
  if (trimmed(list) == "void") return parameters;
  for (; !trimmed(list).empty(); take(list, ',')) {
    const Text parameter = take_balanced(list, ",");
    Declaration& declaration = parameters.emplace_back(read_declaration(parameter));
    if (contains(parameter, "[") && !contains(parameter, "(")) declaration = {declaration.type + '*', declaration.name};
  }
  return parameters;
}

std::optional<std::vector<Declaration>> read_members(Text body) {
  std::vector<Declaration> members;
  while (!trimmed(body).empty()) {
    Text statement = take_balanced(body, ";{");
    if (take(body, '{')) {
      if (!contains(statement, "(")) return std::nullopt;  // a nested type
      take_while(body, [depth = 0](char c) mutable { return (depth += int(c == '{') - int(c == '}')) >= 0; });
    }
    body.remove_prefix(std::min<std::size_t>(1, body.size()));
    for (const Text access : {"public:", "private:", "protected:"}) skip_past(statement, access);
    statement = trimmed(statement);
    Text words = statement;
    if (statement.empty() || contains(statement, "(") ||
        is_one_of(take_while(words, is_word), "static using typedef friend"))
      continue;
    const std::string type = members.emplace_back(read_declaration(take_balanced(statement, ","))).type;
    while (take(statement, ','))
      members.push_back(
          read_declaration(type.substr(0, type.find('*')) + ' ' + std::string(take_balanced(statement, ","))));
  }
  return members;
}

}  // namespace

std::string without_comments(Text text) {
  std::string code;
  code.reserve(text.size());
  while (code += take_while(text, [](char c) { return c != '/'; }), !text.empty()) {
    if (take(text, "//"))
      take_until(text, '\n');
    else if (!take(text, "/*") || !skip_past(text, "*/"))
      code += take(text, '/') ? '/' : ' ';
    code += ' ';
  }
  std::replace_if(
      code.begin(), code.end(), [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return code;
}

std::vector<FunctionDeclaration> declared_functions(Text text, Text keyword) {
  std::vector<FunctionDeclaration> functions;
  while (skip_past(text, keyword)) {
    for (Text rest = text.substr(0, kLongestDeclaration); !rest.empty(); take(rest, ')')) {
      const Text name = last_word(take_balanced(rest, "(;{="));
      if (!take(rest, '(')) break;
      const Text list = take_balanced(rest, ")");
      if (name.starts_with("__") && (name.ends_with("__") || name == "__declspec")) continue;  // an attribute
      if (!name.empty() && !rest.empty()) functions.push_back({std::string(name), read_parameters(list)});
      break;
    }
  }
  return functions;
}

std::optional<std::vector<Declaration>> declared_members(Text text, Text name) {
  for (const Text keyword : {"struct ", "class "})
    for (Text rest = text; skip_past(rest, keyword);) {
      Text definition = rest.substr(0, kLongestDeclaration);
      const Text head = take_balanced(definition, "{;,)>");
      if (!take(definition, '{')) continue;
      const Text body =
          take_while(definition, [depth = 0](char c) mutable { return (depth += int(c == '{') - int(c == '}')) >= 0; });
      take(definition, '}');
      if ((last_word(head) == name && !contains(head, ":")) || last_word(take_until(definition, ';')) == name)
        return read_members(body);
    }
  return std::nullopt;
}

std::optional<std::vector<Declaration>> signature_parameters(Text signature) {
  if (!signature.ends_with(')')) return std::nullopt;
  int depth = 0;
  for (std::size_t at = signature.size(); at-- > 0;) {
    depth += static_cast<int>(signature[at] == ')') - static_cast<int>(signature[at] == '(');
    if (depth == 0) return read_parameters(signature.substr(at + 1, signature.size() - at - 2));
  }
  return std::nullopt;
}

}  // namespace lanewise::load
