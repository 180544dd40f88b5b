#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "base/source_line.hpp"

namespace lanewise::results {

// A value that many parts of a report may point to. It is streamed once and, where its type names a kTable, saved once.
template <class T>
using Shared = std::shared_ptr<const T>;

struct SourceFile {
  static constexpr std::string_view kTable = "sources";

  std::string path;
  std::vector<std::string> lines;  // none where the file could not be read
  LANEWISE_FIELDS(path, lines)
};

struct ListedInstruction {
  std::uint32_t offset = 0;
  std::string text;
  std::uint32_t source = 0;             // into Listing::sources
  int line = 0;                         // the user's own line, not a toolkit header's; 0 where unknown
  std::optional<std::uint32_t> target;  // the offset that it branches to
  LANEWISE_SPARSE_FIELDS(offset, text, source, line, target)
};

// A kernel's machine code, of any vendor, with the source that it came from.
struct Listing {
  static constexpr std::string_view kTable = "listings";

  std::string name;       // mangled
  std::string signature;  // demangled
  std::string arch;       // "sm_90", "gfx942"
  std::vector<ListedInstruction> instructions;
  std::vector<Shared<SourceFile>> sources;
  LANEWISE_FIELDS(name, signature, arch, instructions, sources)

  SourceLine line_of(std::size_t instruction) const {
    const ListedInstruction& listed = instructions[instruction];
    return listed.line == 0 ? SourceLine{} : SourceLine{sources[listed.source]->path, listed.line};
  }

  // Without its indentation; empty where the source is not at hand.
  std::string_view source_text(const SourceLine& where) const {
    for (const Shared<SourceFile>& source : sources) {
      if (source->path != where.file || where.line < 1 || std::size_t(where.line) > source->lines.size()) continue;
      const std::string_view text = source->lines[where.line - 1];
      return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
    }
    return {};
  }
};

}  // namespace lanewise::results
