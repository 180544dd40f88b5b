#include "gpu/file.hpp"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/error.hpp"
#include "gpu/gpu.hpp"

namespace lanewise::gpu {
namespace {

namespace fs = std::filesystem;

struct BuiltInFile {
  std::string_view name, text;
};

constexpr BuiltInFile kBuiltInFiles[] = {
#include "gpu_files.inc"
};

constexpr int kMostAncestors = 16;
constexpr std::uintmax_t kMostFileBytes = 1 << 20;

// Files named base_* hold what cards have in common.
bool is_card(const BuiltInFile& file) { return !file.name.starts_with("base_"); }

const BuiltInFile* built_in_file(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const BuiltInFile& file : kBuiltInFiles)
    if (file.name == name) return &file;
  return nullptr;
}

toml::table parse_path(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) {
    std::string names;
    for (const std::string& name : built_in_names()) names += (names.empty() ? "" : ", ") + name;
    throw bad_input("`{}` is neither a GPU file nor a built-in card ({})", path.string(), names);
  }
  if (fs::file_size(path, error) > kMostFileBytes) throw bad_input("{}: a GPU file may hold 1 MiB", path.string());
  return toml::parse_file(path.string());
}

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

decltype(Sheet::Entry::value) value_of(const toml::node& node, const std::string& key) {
  if (node.is_number()) return node.value_or(0.0);
  if (node.is_boolean()) return node.value_or(false);
  if (node.is_string()) return node.value_or(std::string());
  const toml::array* list = node.as_array();
  if (!list || !std::all_of(list->begin(), list->end(), [](const toml::node& item) { return item.is_number(); }))
    throw bad_input("{}: `{}` must be a number, a list of numbers, a string, true or false", place_of(node.source()),
                    key);
  std::vector<double> numbers;
  for (const toml::node& item : *list) numbers.push_back(item.value_or(0.0));
  return numbers;
}

// An `origin` covers its table and those within. `key = {value = 1, origin = "..."}` gives one value its own.
void add_table(const toml::table& table, const std::string& prefix, std::string origin, Sheet::Entries& entries) {
  origin = table["origin"].value_or(origin);
  for (const auto& [name, node] : table) {
    if (name == "origin") continue;
    std::string key = prefix.empty() ? std::string(name) : name == "value" ? prefix : prefix + "." + name.data();
    if (const toml::table* inner = node.as_table()) {
      add_table(*inner, key, origin, entries);
    } else {
      Sheet::Entry entry{value_of(node, key), origin, place_of(node.source())};
      entries.insert_or_assign(std::move(key), std::move(entry));
    }
  }
}

void check_version(const toml::table& table, const std::string& file) {
  const auto version = table["format_version"].value_exact<std::int64_t>();
  if (!version || *version < 1) throw bad_input("{}: a GPU file needs `format_version = {}`", file, kFileFormatVersion);
  if (*version > kFileFormatVersion)
    throw bad_input("{}: format_version {} needs a newer lanewise; this one reads up to {}", file, *version,
                    kFileFormatVersion);
}

std::string read_with_ancestors(const std::string& name, const fs::path& folder, int depth, Sheet::Entries& entries) {
  const BuiltInFile* built_in = built_in_file(name);
  const fs::path path = built_in ? fs::path(built_in->name) += ".toml" : folder / name;
  if (depth > kMostAncestors) throw bad_input("{}: `inherits` goes round in a circle", path.string());
  toml::table table = built_in ? toml::parse(built_in->text, path.string()) : parse_path(path);
  check_version(table, path.string());
  if (const toml::node* parent = table.get("inherits")) {
    if (!parent->is_string()) throw bad_input("{}: `inherits` must be a string", place_of(parent->source()));
    read_with_ancestors(parent->value_or(std::string()), path.parent_path(), depth + 1, entries);
    entries.erase("validated");  // a change to a validated card is not itself validated
  }
  table.erase("format_version");
  table.erase("inherits");
  add_table(table, "", path.filename().string(), entries);
  return path.stem().string();
}

}  // namespace

std::string read_file(const std::string& name_or_path, Sheet::Entries& entries) {
  try {
    return read_with_ancestors(name_or_path, {}, 0, entries);
  } catch (const toml::parse_error& error) {
    throw bad_input("{}: {}", place_of(error.source()), error.description());
  }
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const BuiltInFile& file : kBuiltInFiles)
    if (is_card(file)) names.emplace_back(file.name);
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace lanewise::gpu
