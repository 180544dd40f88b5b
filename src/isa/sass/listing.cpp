#include "isa/sass/listing.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>

#include "base/batches.hpp"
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

// What the text as a whole holds.
struct Company {
  bool whole_function = false;
  bool addresses = false;
};

// A few instructions set apart from the listing illustrate a point; more are code in their own right.
constexpr std::size_t kLongestIllustration = 3;

// For a passage with no addresses, and no entry.
bool is_illustration(const Passage& passage, double repeated_share, const Passage* function, Company company) {
  const bool amid_function = function != nullptr && !function->ends_function();
  if (repeated_share >= 0.5 && (company.addresses || !amid_function)) return true;
  if (!passage.labels.empty() && passage.heading == Heading::kNone && !company.addresses) return false;
  if (passage.instructions.size() == 1 && company.addresses) return true;
  return passage.instructions.size() <= kLongestIllustration && !amid_function && company.whole_function;
}

Role role_of(const Passage& passage, double repeated_share, const Passage* function, Company company) {
  const bool amid_function = function != nullptr && !function->ends_function();
  if (repeated_share == 1) return Role::kDiscussion;
  if (passage.heading == Heading::kFunction || passage.is_whole()) return Role::kNewFunction;
  const bool is_adrift = !passage.has_addresses && !passage.starts_function();
  if (is_adrift && is_illustration(passage, repeated_share, function, company)) return Role::kDiscussion;
  if (function == nullptr) return Role::kNewFunction;
  const bool is_branched_to = is_adrift && !passage.labels.empty() && passage.heading == Heading::kNone;
  if (is_branched_to || passage.instructions.front().mnemonic == "NOP" ||
      (is_addressed_after(passage, *function) && (amid_function || passage.cut)))
    return Role::kContinuation;
  const bool is_named = function->heading != Heading::kNone;
  const bool starts_anew = passage.starts_function() && (is_named || function->ends_function());
  return starts_anew || function->is_whole() || (is_named && !amid_function) ? Role::kNewFunction : Role::kContinuation;
}

// Where a passage takes up again from a line that was shown already, the earlier showing goes.
void drop_overlap(Passage& function, const Passage& passage) {
  const std::size_t most = std::min(function.instructions.size(), passage.instructions.size());
  for (std::size_t overlap = 1; overlap <= most && passage.placements.front().address; ++overlap) {
    const std::size_t first = function.instructions.size() - overlap;
    if (function.placements[first].address != passage.placements.front().address ||
        function.instructions[first].text != passage.instructions.front().text)
      continue;
    function.instructions.resize(first);
    function.placements.resize(first);
    return;
  }
}

void append(Passage& function, Passage&& passage) {
  drop_overlap(function, passage);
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
  const Company company{std::ranges::any_of(passages, &Passage::is_whole),
                        std::ranges::any_of(passages, &Passage::has_addresses)};
  std::vector<Passage> functions;
  for (std::size_t index = 0; index < passages.size(); ++index) {
    Passage& passage = passages[index];
    Passage* function = functions.empty() ? nullptr : &functions.back();
    switch (role_of(passage, quotations.repeated_share(index), function, company)) {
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
  ScannedText scanned = scan_in_parts(text);
  if (scanned.passages.empty()) scanned = scan_passages(text, true);
  Listing listing{.unreadable = std::move(scanned.unreadable), .left_out = std::move(scanned.left_out)};
  std::vector<Passage> functions = join_passages(std::move(scanned.passages), listing.left_out);
  listing.functions.resize(functions.size());
  run_batches(functions.size(), [&](std::size_t index) {
    if (!architecture.empty()) functions[index].architecture = architecture;
    listing.functions[index] = place_function(std::move(functions[index]), scanned.locations, preferred_sm);
  });
  std::ranges::stable_sort(listing.left_out, {}, &ListedLine::number);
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
