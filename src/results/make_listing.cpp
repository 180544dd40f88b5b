#include "results/make_listing.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/kernel_name.hpp"
#include "isa/sass/properties.hpp"
#include "isa/sass/user_line.hpp"

namespace lanewise::results {
namespace {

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

ListingBuilder::ListingBuilder(const std::string& name, std::string arch)
    : listing_{name, demangled(name), std::move(arch)} {}

void ListingBuilder::add(std::uint32_t offset, std::string text, const SourceLine& where,
                         std::optional<std::uint32_t> target) {
  ListedInstruction& listed = listing_.instructions.emplace_back(
      ListedInstruction{.offset = offset, .text = std::move(text), .target = target});
  if (where.line == 0) return;
  std::vector<Shared<SourceFile>>& sources = listing_.sources;
  listed.line = where.line;
  listed.source = std::ranges::find(sources, where.file, &SourceFile::path) - sources.begin();
  if (listed.source == sources.size()) sources.push_back(read_source(where.file));
}

Shared<Listing> make_listing(const std::string& name, const sass::Code& code) {
  std::vector<SourceLine> lines;
  lines.reserve(code.locations.size());
  for (const sass::InlineStack& stack : code.locations) lines.push_back(sass::user_line(stack));

  ListingBuilder builder(name, "sm_" + std::to_string(code.sm_version));
  const SourceLine unknown;
  for (const sass::Instruction& instruction : code.instructions) {
    const sass::Operand* target = sass::find_operand(instruction, sass::OperandKind::kTarget);
    builder.add(instruction.offset, instruction.text, instruction.location < 0 ? unknown : lines[instruction.location],
                target ? std::optional(static_cast<std::uint32_t>(target->integer)) : std::nullopt);
  }
  return builder.finish();
}

}  // namespace lanewise::results
