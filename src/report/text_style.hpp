#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/dim3.hpp"
#include "results/finding.hpp"
#include "results/listing.hpp"

// The pieces that every text report is made of.
namespace lanewise::report {

enum class Tone : std::uint8_t { kBold, kDim, kRed, kYellow, kGreen, kCyan };

struct Style {
  bool colour = false;
  bool notes_with_fixes = false;
  std::string paint(Tone tone, std::string_view text) const;
};

// Text from the user's files, with control characters made harmless to a terminal.
std::string printable(std::string_view text);

// A kernel's demangled name: for a heading, with its parameters where they are short; for a table, without them.
std::string heading_name(const std::string& mangled);
std::string short_name(const std::string& mangled);

// `text` broken into lines of the page's width. The first starts with `lead`, and the rest are indented to match.
std::string wrapped(std::string_view lead, std::string_view text);

// "  Label       text", wrapped. Nothing where the text is empty.
std::string labelled(const Style& style, std::string_view label, std::string_view text);

// Columns two spaces apart under a heading row. `alignment` has an 'l' or 'r' for each column.
using Row = std::vector<std::string>;
std::string table(const Style& style, std::string_view indent, std::string_view alignment,
                  const std::vector<Row>& rows);

// "scale.cu:12" or, without line information, "offset 0x1a0". `listing` may be null.
std::string place_of(const results::Finding& finding, const results::Listing* listing);

// Each finding with its source line, evidence and fix; a note takes one line.
std::string findings_text(const Style& style, const std::vector<results::Finding>& findings,
                          const results::Listing* listing);

}  // namespace lanewise::report
