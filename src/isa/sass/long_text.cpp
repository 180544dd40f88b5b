// A long listing is cut at function headings, where the scanner needs to know nothing but the architecture, and its
// parts are scanned at the same time.

#include <algorithm>
#include <cstring>
#include <iterator>

#include "base/parallel.hpp"
#include "isa/sass/passages.hpp"

namespace lanewise::sass {
namespace {

constexpr std::size_t kPartBytes = 1 << 20;

struct Part {
  std::string_view text;
  std::string_view architecture;  // the last that was stated before it, and whatever follows
};

// Several times as quick as string_view::find on text that is full of its first letter.
std::size_t search(std::string_view text, std::string_view marker) {
  const void* found = memmem(text.data(), text.size(), marker.data(), marker.size());
  return found == nullptr ? text.npos : static_cast<const char*>(found) - text.data();
}

std::vector<Part> cut_at_headings(std::string_view text) {
  if (text.size() < 2 * kPartBytes) return {{text, {}}};
  const bool is_cuobjdump = search(text.substr(0, kPartBytes), "\n\t\tFunction : ") != text.npos;
  const std::string_view heading = is_cuobjdump ? "\n\t\tFunction : " : "\n\t.section\t.text.";
  const std::string_view statement = is_cuobjdump ? "\tcode for " : "\t.target\t";
  std::vector<Part> parts;
  for (std::string_view architecture; !text.empty(); text.remove_prefix(parts.back().text.size())) {
    const std::size_t beyond = text.size() > kPartBytes ? search(text.substr(kPartBytes), heading) : text.npos;
    parts.push_back({text.substr(0, beyond == text.npos ? beyond : kPartBytes + beyond + 1), architecture});
    std::string_view rest = parts.back().text;
    for (std::size_t at = search(rest, statement); at != rest.npos; at = search(rest, statement))
      architecture = rest = rest.substr(at + statement.size());
  }
  return parts;
}

void append_part(ScannedText& whole, ScannedText&& part) {
  const auto first_location = static_cast<int>(whole.locations.size());
  for (Passage& passage : part.passages) {
    for (Placement& placement : passage.placements) placement.line += whole.lines;
    if (part.locations.empty()) continue;
    for (Instruction& instruction : passage.instructions)
      instruction.location += instruction.location < 0 ? 0 : first_location;
  }
  for (std::vector<ListedLine>* lines : {&part.unreadable, &part.left_out})
    for (ListedLine& line : *lines) line.number += whole.lines;
  std::ranges::move(part.passages, std::back_inserter(whole.passages));
  std::ranges::move(part.locations, std::back_inserter(whole.locations));
  std::ranges::move(part.unreadable, std::back_inserter(whole.unreadable));
  std::ranges::move(part.left_out, std::back_inserter(whole.left_out));
  whole.lines += part.lines;
}

}  // namespace

ScannedText scan_in_parts(std::string_view text) {
  const std::vector<Part> parts = cut_at_headings(text);
  if (parts.size() == 1) return scan_passages(text, false);
  std::vector<ScannedText> scanned(parts.size());
  run_jobs(parts.size(), [&](std::size_t index) {
    scanned[index] = scan_passages(parts[index].text, false, parts[index].architecture);
  });
  ScannedText whole;
  for (ScannedText& part : scanned) append_part(whole, std::move(part));
  return whole;
}

}  // namespace lanewise::sass
