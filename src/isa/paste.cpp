#include "isa/paste.hpp"

#include <algorithm>
#include <utility>

#include "base/scan.hpp"

namespace lanewise::isa {
namespace {

using Text = std::string_view;

constexpr std::pair<Text, Text> kStandIns[] = {
    {"\uFEFF", ""},    {"\u200B", ""},    {"\u200C", ""},  {"\u200D", ""},  {"\u200E", ""},  {"\u200F", ""},
    {"\u2060", ""},    {"\u00AD", ""},    {"\u00A0", " "}, {"\u2002", " "}, {"\u2003", " "}, {"\u2007", " "},
    {"\u2009", " "},   {"\u202F", " "},   {"\u3000", " "}, {"\u2010", "-"}, {"\u2011", "-"}, {"\u2013", "-"},
    {"\u2014", "--"},  {"\u2212", "-"},   {"\u2022", "-"}, {"\u2018", "`"}, {"\u2019", "'"}, {"\u201C", "\""},
    {"\u201D", "\""},  {"\u2502", "|"},   {"\u2503", "|"}, {"\u258E", "|"}, {"\u258F", "|"}, {"\u00A6", "|"},
    {"\u2026", "..."}, {"\u22EE", "..."}, {"\uFF0C", ","}, {"\uFF1B", ";"}, {"&gt;", ">"},   {"&lt;", "<"},
    {"&quot;", "\""},  {"&nbsp;", " "},   {"&amp;", "&"},  {"\\[", "["},    {"\\]", "]"},    {"\\_", "_"},
    {"\\*", "*"},      {"\\|", "|"},      {"\f", ""},      {"\x1A", ""}};

constexpr bool may_need_change(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || (byte < ' ' && c != '\t') || c == '\\' || c == '&';
}

// U+202A to U+202E and U+2066 to U+2069.
bool take_direction_mark(Text& text) {
  const auto last = static_cast<unsigned char>(scan::peek(text, 2));
  const bool is_mark = (text.starts_with("\xE2\x80") && last >= 0xAA && last <= 0xAE) ||
                       (text.starts_with("\xE2\x81") && last >= 0xA6 && last <= 0xA9);
  if (is_mark) text.remove_prefix(3);
  return is_mark;
}

Text without_margin(Text line) {
  for (Text rest = line;; line = rest) {
    scan::skip_blanks(rest);
    if (rest.starts_with("```") || rest.starts_with("~~~")) return {};
    if (!scan::take(rest, '>') && !scan::take(rest, '|') && !scan::take(rest, '#') && !scan::take(rest, "- ") &&
        !scan::take(rest, "* "))
      break;
  }
  while (!line.empty() &&
         (scan::is_blank(line.back()) || (line.back() == '|' && !scan::is_word(scan::peek(line, line.size() - 2)))))
    line.remove_suffix(1);
  return line;
}

}  // namespace

Text take_line(Text& text) {
  // Searching a bounded stretch keeps text that has only carriage returns linear.
  constexpr std::size_t kStretch = 512;
  std::size_t end = 0;
  for (std::size_t found = kStretch; found == kStretch; end += found) {
    Text stretch = text.substr(end, kStretch);
    stretch = stretch.substr(0, stretch.find('\n'));
    found = std::min(stretch.find('\r'), stretch.size());
  }
  const Text line = text.substr(0, end);
  text.remove_prefix(end);
  scan::take(text, '\r');
  scan::take(text, '\n');
  return line;
}

Text plain_line(Text line, std::string& storage) {
  unsigned char changes = 0;
#pragma omp simd reduction(| : changes)
  for (std::size_t at = 0; at < line.size(); ++at) changes |= static_cast<unsigned char>(may_need_change(line[at]));
  if (changes == 0) return line;
  storage.clear();
  while (storage += scan::take_while(line, [](char c) { return !may_need_change(c); }), !line.empty()) {
    if (take_direction_mark(line)) continue;
    if (scan::take(line, "\x1B[")) {
      scan::take_while(line, [](char c) { return scan::is_digit(c) || c == ';'; });
      line.remove_prefix(std::min<std::size_t>(1, line.size()));
      continue;
    }
    const auto* stand_in = std::find_if(std::begin(kStandIns), std::end(kStandIns),
                                        [line](const auto& pair) { return line.starts_with(pair.first); });
    const bool found = stand_in != std::end(kStandIns);
    storage += found ? stand_in->second : line.substr(0, 1);
    line.remove_prefix(found ? stand_in->first.size() : 1);
  }
  return storage;
}

std::vector<std::string> clean_lines(Text text) {
  std::vector<std::string> lines;
  std::string storage;
  while (!text.empty()) lines.emplace_back(without_margin(plain_line(take_line(text), storage)));
  return lines;
}

}  // namespace lanewise::isa
