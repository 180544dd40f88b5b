#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "report/kernel_text.hpp"
#include "report/text_style.hpp"

namespace lanewise::report {
namespace {

constexpr std::size_t kWidestColumn = 48;  // a longer instruction pushes its own meaning along

std::string place_of(const results::Kernel& kernel, std::size_t index) {
  const std::string& own = kernel.explanation[index].place;
  return own.empty() ? fmt::format("{:04x}", kernel.listing->instructions[index].offset) : printable(own);
}

std::string source_heading(const Style& style, const results::Listing& listing, const SourceLine& where) {
  return fmt::format("  {}  {}\n",
                     style.paint(Tone::kCyan, printable(fmt::format("{}:{}", base_name(where.file), where.line))),
                     style.paint(Tone::kBold, printable(listing.source_text(where))));
}

std::string parameters_line(const Style& style, const results::Kernel& kernel) {
  std::vector<std::string> parts;
  for (const results::KernelParameter& parameter : kernel.parameters)
    parts.push_back(fmt::format("{} is {}", parameter.place, parameter.name));
  return labelled(style, "Parameters", printable(joined(parts, ", ")));
}

std::string legend(const std::vector<results::ExplainedInstruction>& lines) {
  const auto is_used = [&](std::string_view mark) {
    return std::ranges::any_of(lines, [mark](const auto& line) {
      return line.address.find(mark) != std::string::npos || line.meaning.ends_with(mark);
    });
  };
  std::string text;
  if (is_used("*i") || is_used(" i"))
    text += "i is blockIdx.x * blockDim.x + threadIdx.x, and iy and iz are the same for y and z. ";
  if (is_used("*[")) text += "[a] is the value loaded from a. ";
  if (is_used("@")) text += "R4@1a0 is what the instruction at 01a0 left in R4. ";
  return text.empty() ? text : wrapped("    ", text);
}

}  // namespace

std::string explanation_text(const results::Kernel& kernel, const Options& options) {
  const Style style{options.colour};
  const results::Listing& listing = *kernel.listing;
  const std::size_t count = std::min(kernel.explanation.size(), listing.instructions.size());
  std::size_t place_width = 0, text_width = 0;
  for (std::size_t index = 0; index < count; ++index) {
    place_width = std::max(place_width, place_of(kernel, index).size());
    text_width = std::max(text_width, std::min(listing.instructions[index].text.size(), kWidestColumn));
  }
  std::string text = parameters_line(style, kernel);
  SourceLine previous;
  for (std::size_t index = 0; index < count; ++index) {
    const results::ExplainedInstruction& line = kernel.explanation[index];
    if (const SourceLine where = listing.line_of(index); where.line != 0 && where != previous)
      text += source_heading(style, listing, previous = where);
    if (!line.heading.empty())
      text += fmt::format("    {}\n", style.paint(Tone::kYellow, "-- " + printable(line.heading)));
    text += fmt::format("    {}  {:<{}}  {}",
                        style.paint(Tone::kDim, fmt::format("{:>{}}", place_of(kernel, index), place_width)),
                        printable(listing.instructions[index].text), text_width, printable(line.meaning));
    if (!line.address.empty()) text += ": " + style.paint(Tone::kGreen, printable(line.address));
    if (!line.idiom.empty()) text += style.paint(Tone::kYellow, fmt::format("  [{}]", printable(line.idiom)));
    text += '\n';
    if (!line.control.empty())
      text += fmt::format("{:{}}{}\n", "", place_width + text_width + 8, style.paint(Tone::kDim, line.control));
  }
  return text + style.paint(Tone::kDim, legend(kernel.explanation)) + '\n';
}

}  // namespace lanewise::report
