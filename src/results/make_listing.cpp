#include "results/make_listing.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/kernel_name.hpp"

namespace lanewise::results {
namespace {

bool is_library_header(std::string_view path) {
  // nvcc reaches its own headers through its bin folder.
  if (const std::size_t bin = path.find("/bin/.."); bin != std::string_view::npos)
    if (path.find("/include/", bin) != std::string_view::npos) return true;
  constexpr std::string_view kFolders[] = {
      "/usr/include/", "/usr/lib/",   "/usr/local/cuda", "-linux/include/",   "/include/cccl/",
      "/opt/rocm",     "/lib/clang/", "/include/c++/",   "-packages/nvidia/", "/triton/language/"};
  return std::ranges::any_of(kFolders, [&](std::string_view folder) { return path.find(folder) != path.npos; });
}

Shared<SourceFile> read_source(const std::string& path) {
  SourceFile source{path};
  std::error_code unreadable;
  if (std::filesystem::is_regular_file(path, unreadable)) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      if (line.ends_with('\r')) line.pop_back();
      source.lines.push_back(std::move(line));
    }
  }
  return std::make_shared<const SourceFile>(std::move(source));
}

}  // namespace

SourceLine own_line(const sass::InlineStack& stack) {
  const auto own = std::ranges::find_if(stack, [](const SourceLine& frame) { return !is_library_header(frame.file); });
  if (own != stack.end()) return *own;
  return stack.empty() ? SourceLine{} : stack.back();
}

ListingBuilder::ListingBuilder(const std::string& name, std::string arch)
    : listing_{name, demangled(name), std::move(arch)} {}

void ListingBuilder::add(std::uint32_t offset, std::string text, const SourceLine& where) {
  ListedInstruction& listed = listing_.instructions.emplace_back(ListedInstruction{offset, std::move(text)});
  if (where.line == 0) return;
  std::vector<Shared<SourceFile>>& sources = listing_.sources;
  listed.line = where.line;
  listed.source = std::ranges::find(sources, where.file, &SourceFile::path) - sources.begin();
  if (listed.source == sources.size()) sources.push_back(read_source(where.file));
}

Shared<Listing> make_listing(const std::string& name, const sass::Code& code) {
  std::vector<SourceLine> lines;
  lines.reserve(code.locations.size());
  for (const sass::InlineStack& stack : code.locations) lines.push_back(own_line(stack));

  ListingBuilder builder(name, "sm_" + std::to_string(code.sm_version));
  const SourceLine unknown;
  for (const sass::Instruction& instruction : code.instructions)
    builder.add(instruction.offset, instruction.text, instruction.location < 0 ? unknown : lines[instruction.location]);
  return builder.finish();
}

}  // namespace lanewise::results
