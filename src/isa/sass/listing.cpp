#include "isa/sass/listing.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>

#include "base/error.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/passages.hpp"
#include "isa/sass/placement.hpp"

namespace lanewise::sass {
namespace {

using Heading = Passage::Heading;

// Tells a passage that repeats part of a longer or earlier one.
class Quotations {
 public:
  explicit Quotations(const std::vector<Passage>& passages) : shares_(passages.size()) {
    if (passages.size() < 2 || std::none_of(passages.begin(), passages.end(), may_be_quotation)) return;
    std::unordered_map<std::string, const Passage*> origins;
    const auto claim = [&origins](std::string key, const Passage& passage) {
      const Passage*& origin = origins[std::move(key)];
      if (origin == nullptr || rank(passage) > rank(*origin)) origin = &passage;
    };
    for (const Passage& passage : passages)
      for (std::size_t index = 0; index < passage.instructions.size(); ++index) {
        claim(key(passage, index, false), passage);
        if (passage.placements[index].address) claim(key(passage, index, true), passage);
      }
    for (const Passage& passage : passages) {
      if (!may_be_quotation(passage)) continue;
      double repeated = 0;
      for (std::size_t index = 0; index < passage.instructions.size(); ++index)
        repeated += origins[key(passage, index, true)] != &passage ? 1 : 0;
      shares_[&passage - passages.data()] = repeated / static_cast<double>(passage.instructions.size());
    }
  }

  // Of the passage's instructions that stand elsewhere too.
  double repeated_share(std::size_t passage) const { return shares_[passage]; }

 private:
  static bool may_be_quotation(const Passage& passage) {
    if (passage.heading == Heading::kNone || passage.quoted) return true;
    return passage.heading == Heading::kLabel ? !passage.is_whole() : passage.cut && !passage.ends_function();
  }

  static std::pair<bool, std::size_t> rank(const Passage& passage) {
    return {!may_be_quotation(passage), passage.instructions.size()};
  }

  // People drop blanks, `.reuse` and guards when they quote.
  static std::string key(const Passage& passage, std::size_t index, bool with_address) {
    const Instruction& instruction = passage.instructions[index];
    std::string text = instruction.text;
    if (instruction.guard && opcode(instruction).flow == Flow::kNext) text.erase(0, text.find(' '));
    for (std::size_t at = text.find(".reuse"); at != std::string::npos; at = text.find(".reuse")) text.erase(at, 6);
    std::erase(text, ' ');
    if (const auto address = passage.placements[index].address; address && with_address)
      text += fmt::format("@{:x}", *address);
    return text;
  }

  std::vector<double> shares_;
};

enum class Role { kContinuation, kNewFunction, kDiscussion };

bool is_addressed_after(const Passage& passage, const Passage& function) {
  const auto address = passage.placements.front().address, last = function.placements.back().address;
  return address && last && *address > *last;
}

Role role_of(const Passage& passage, double repeated_share, const Passage* function, bool text_has_whole_function) {
  // A few instructions set apart from a whole listing illustrate a point; more are code in their own right.
  constexpr std::size_t kLongestIllustration = 3;
  const bool is_short = passage.instructions.size() <= kLongestIllustration;
  const bool amid_function = function != nullptr && !function->ends_function();
  const bool resumes = amid_function && !function->has_addresses && function->starts_function() && !is_short;
  if (passage.note || (repeated_share == 1 && !resumes)) return Role::kDiscussion;
  if (passage.heading == Heading::kFunction) return Role::kNewFunction;
  if (passage.is_whole()) return Role::kNewFunction;
  if (!passage.has_addresses && !passage.starts_function()) {
    const bool lost_addresses = function != nullptr && function->has_addresses;
    if (repeated_share >= 0.5 && (lost_addresses || !amid_function)) return Role::kDiscussion;
    const bool is_branched_to = !passage.labels.empty() && passage.heading == Heading::kNone;
    if (is_branched_to && function != nullptr) return Role::kContinuation;
    if (is_short && !amid_function && text_has_whole_function) return Role::kDiscussion;
  }
  if (function == nullptr) return Role::kNewFunction;
  if (is_addressed_after(passage, *function) && (amid_function || passage.cut)) return Role::kContinuation;
  const bool is_named = function->heading != Heading::kNone;
  const bool starts_anew = passage.starts_function() && (is_named || function->ends_function());
  return starts_anew || function->is_whole() || (is_named && !amid_function) ? Role::kNewFunction : Role::kContinuation;
}

void append(Passage& function, Passage&& passage) {
  const std::size_t shift = function.instructions.size();
  for (auto& [label, index] : passage.labels) function.labels.emplace_back(std::move(label), index + shift);
  for (auto& [index, labels] : passage.branch_targets)
    function.branch_targets.emplace_back(index + shift, std::move(labels));
  std::move(passage.instructions.begin(), passage.instructions.end(), std::back_inserter(function.instructions));
  function.placements.insert(function.placements.end(), passage.placements.begin(), passage.placements.end());
  function.cut = function.cut || passage.cut;
  function.has_addresses = function.has_addresses || passage.has_addresses;
}

bool has_known_opcode(const Passage& passage) {
  return std::any_of(passage.instructions.begin(), passage.instructions.end(),
                     [](const Instruction& instruction) { return opcode(instruction).known(); });
}

std::vector<Passage> join_passages(std::vector<Passage> passages, std::vector<ListedLine>& left_out) {
  const Quotations quotations(passages);
  const bool has_whole_function =
      std::any_of(passages.begin(), passages.end(), [](const Passage& passage) { return passage.is_whole(); });
  std::vector<Passage> functions;
  for (std::size_t index = 0; index < passages.size(); ++index) {
    Passage& passage = passages[index];
    Passage* function = functions.empty() ? nullptr : &functions.back();
    switch (role_of(passage, quotations.repeated_share(index), function, has_whole_function)) {
      case Role::kContinuation: append(*function, std::move(passage)); break;
      case Role::kNewFunction: functions.push_back(std::move(passage)); break;
      case Role::kDiscussion:
        for (std::size_t at = 0; at < passage.instructions.size(); ++at)
          left_out.push_back({passage.placements[at].line, passage.instructions[at].text});
    }
  }
  std::erase_if(functions, [](const Passage& function) { return !has_known_opcode(function); });
  return functions;
}

}  // namespace

Listing read_listing(std::string_view text, std::string_view architecture, int preferred_sm) {
  ScannedText scanned = scan_passages(text, false);
  if (scanned.passages.empty()) scanned = scan_passages(text, true);
  Listing listing{.unreadable = std::move(scanned.unreadable)};
  for (Passage& function : join_passages(std::move(scanned.passages), listing.left_out)) {
    if (!architecture.empty()) function.architecture = architecture;
    listing.functions.push_back(place_function(std::move(function), scanned.locations, preferred_sm));
  }
  return listing;
}

std::vector<Code> read_disassembly(std::string_view text) {
  Listing listing = read_listing(text);
  if (!listing.unreadable.empty())
    throw unsupported("cannot read this line of the disassembly: {}", listing.unreadable.front().text);
  std::vector<Code> sections;
  sections.reserve(listing.functions.size());
  for (ListedFunction& function : listing.functions) sections.push_back(std::move(function.code));
  return sections;
}

}  // namespace lanewise::sass
