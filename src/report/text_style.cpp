#include "report/text_style.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/kernel_name.hpp"
#include "base/wording.hpp"

namespace lanewise::report {
namespace {

constexpr std::size_t kPageWidth = 110;
constexpr std::ptrdiff_t kLinesNamed = 8;
constexpr std::size_t kLabelWidth = 12;
constexpr std::size_t kHeadingWidth = 86, kShortNameWidth = 48;

// In characters, without colour codes.
std::size_t shown_width(std::string_view text) {
  std::size_t width = 0;
  bool in_code = false;
  for (const char c : text) {
    in_code |= c == '\x1b';
    width += !in_code && (c & 0xc0) != 0x80;
    in_code &= c != 'm';
  }
  return width;
}

// One change mends both, or both are free: the second needs only its line named.
bool says_the_same(const results::Finding& first, const results::Finding& second) {
  if (first.rule != second.rule || first.severity != second.severity || first.file != second.file || second.line == 0)
    return false;
  return first.severity == results::Severity::kNote ||
         (first.speedup && first.speedup == second.speedup && first.fix == second.fix);
}

std::string finding_text(const Style& style, const results::Finding& finding, const std::string& place, bool with_fix,
                         const results::Listing* listing) {
  if (finding.severity == results::Severity::kNote) {
    const std::string lead = fmt::format("{} {}: ", style.paint(Tone::kCyan, "note " + finding.rule), place);
    std::string_view gist = std::string_view(finding.evidence).substr(0, finding.evidence.find(". "));
    if (gist.ends_with('.')) gist.remove_suffix(1);
    const std::string words =
        fmt::format("{}{}.{}", lead, printable(gist), finding.speedup ? " It is predicted to cost no time." : "");
    const std::string line = wrapped("    ", words).substr(2);  // only what overflows is indented further
    return style.notes_with_fixes && with_fix && !finding.fix.empty()
               ? line + wrapped("    Fix: ", printable(finding.fix))
               : line;
  }
  const Tone tone = finding.severity == results::Severity::kError ? Tone::kRed : Tone::kYellow;
  std::string text =
      fmt::format("  {} {}", style.paint(tone, fmt::format("{} {}", name_of(finding.severity), finding.rule)),
                  style.paint(Tone::kBold, place));
  if (finding.speedup) text += style.paint(Tone::kGreen, fmt::format("  {:.2f}x faster if mended", *finding.speedup));
  text += '\n';
  if (const auto source = listing ? listing->source_text({finding.file, finding.line}) : ""; !source.empty())
    text += "    " + style.paint(Tone::kDim, "| " + printable(source)) + '\n';
  text += wrapped("    ", printable(finding.evidence));
  if (with_fix && !finding.fix.empty()) text += wrapped("    Fix: ", printable(finding.fix));
  return text;
}

}  // namespace

std::string Style::paint(Tone tone, std::string_view text) const {
  constexpr std::string_view kCodes[] = {"1", "2", "1;31", "1;33", "32", "36"};
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(tone)], text) : std::string(text);
}

std::string printable(std::string_view text) {
  std::string clean(text);
  std::ranges::replace_if(
      clean, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return clean;
}

std::string heading_name(const std::string& mangled) {
  const std::string signature = printable(demangled(mangled));
  return signature.size() <= kHeadingWidth ? signature : name_without_parameters(signature);
}

std::string short_name(const std::string& mangled) {
  if (mangled.empty()) return "(unnamed kernel)";
  const std::string name = printable(name_without_parameters(demangled(mangled)));
  return name.size() <= kShortNameWidth ? name : printable(function_name(mangled) + "<...>");
}

std::string wrapped(std::string_view lead, std::string_view text) {
  const std::size_t indent = shown_width(lead);
  std::string page(lead);
  for (std::size_t column = indent; !text.empty();) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (column > indent && column + 1 + shown_width(word) > kPageWidth) {
      (page += '\n').append(indent, ' ');
      column = indent;
    } else if (column > indent) {
      page += ' ';
      ++column;
    }
    page += word;
    column += shown_width(word);
  }
  return page + '\n';
}

std::string labelled(const Style& style, std::string_view label, std::string_view text) {
  if (text.empty()) return {};
  return wrapped("  " + style.paint(Tone::kDim, fmt::format("{:{}} ", label, kLabelWidth)), text);
}

std::string table(const Style& style, std::string_view indent, std::string_view alignment,
                  const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows)
    for (std::size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), shown_width(row[column]));

  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - shown_width(row[column]), ' ');
      line += (alignment[column] == 'r' ? padding + row[column] : row[column] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    (text += indent) += (&row == rows.data() ? style.paint(Tone::kDim, line) : line) + '\n';
  }
  return text;
}

std::string place_of(const results::Finding& finding, const results::Listing* listing) {
  if (finding.line != 0) return fmt::format("{}:{}", base_name(finding.file), finding.line);
  if (!listing || finding.instructions.empty()) return "launch";
  return fmt::format("offset {:#06x}", listing->instructions.at(finding.instructions.front()).offset);
}

std::string findings_text(const Style& style, const std::vector<results::Finding>& findings,
                          const results::Listing* listing) {
  std::string text;
  std::string_view last_fix;
  for (auto first = findings.begin(), next = first; first != findings.end(); first = next) {
    std::string place = printable(place_of(*first, listing));
    for (++next; next != findings.end() && says_the_same(*first, *next); ++next)
      if (next - first < kLinesNamed) place += fmt::format(", {}", next->line);
    if (next - first > kLinesNamed) place += fmt::format(" and {} more", next - first - kLinesNamed);
    text += finding_text(style, *first, place, std::exchange(last_fix, first->fix) != first->fix, listing);
  }
  return text;
}

}  // namespace lanewise::report
