#include "isa/gcn/function.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/scan.hpp"
#include "isa/amd/quotations.hpp"
#include "isa/amd/words.hpp"
#include "isa/gcn/line.hpp"
#include "isa/gcn/metadata.hpp"

namespace lanewise::gcn {
namespace {

bool is_local_label(std::string_view label) {
  const std::string_view letters = scan::take_while(label, [](char c) { return !scan::is_digit(c); });
  return letters.starts_with('.') || scan::contains(letters, "$") || letters.starts_with("label_") ||
         (!label.empty() && scan::is_one_of(letters, "BB LBB L _L"));
}

bool is_branch(const Instruction& instruction) {
  return (instruction.mnemonic->is(Role::kBranch) || instruction.mnemonic->is(Role::kJump)) &&
         !instruction.operands.empty();
}

// Listings give a branch's target as a label, or as a count of words from the next instruction.
void resolve_branches(Function& function, const std::map<std::string, std::size_t>& labels) {
  std::vector<Instruction>& code = function.instructions;
  std::map<std::uint64_t, std::size_t> addresses;
  for (std::size_t at = 0; at < code.size(); ++at)
    if (code[at].address) addresses.emplace(*code[at].address, at);
  for (Instruction& branch : code) {
    if (!is_branch(branch)) continue;
    const std::optional<std::int64_t> words = amd::integer(branch.operands[0]);
    if (const auto label = labels.find(branch.operands[0]); label != labels.end()) {
      branch.target = label->second;
    } else if (words && branch.address) {
      const auto found = addresses.find(*branch.address + 4 + 4 * static_cast<std::int16_t>(*words));
      if (found != addresses.end()) branch.target = found->second;
    }
    if (branch.target) code[*branch.target].is_target = true;
  }
}

class FunctionScanner {
 public:
  void read(std::string_view text) {
    Line line = lines_.read(text);
    if (!line.label.empty()) read_label(line, text);
    if (line.instruction) {
      add(line);
    } else if (line.label.empty()) {
      const auto [name, value] = amd::setting_in(text);
      if (name == "shader" && !value.empty() && scan::trimmed(text).ends_with(value))
        heading_ = {std::string(value), true};
      metadata_.read(text, functions_.empty() ? nullptr : &functions_.back());
      after_prose_ |= amd::is_prose(text);
    }
  }

  std::vector<Function> finish() && {
    const std::vector<bool> quoted = amd::find_quotations(sightings_);
    std::size_t seen = 0;
    for (std::size_t index = 0; index < functions_.size(); ++index) {
      std::vector<Instruction> kept;
      std::map<std::string, std::size_t> labels;
      std::size_t length = 0;
      for (Instruction& instruction : functions_[index].instructions) {
        const Extra& extra = extras_[seen];
        if (quoted[seen++]) continue;
        for (const std::string& label : extra.labels) labels.emplace(label, kept.size());
        kept.push_back(std::move(instruction));
        if (!extra.may_be_padding) length = kept.size();
      }
      kept.resize(length);
      std::erase_if(labels, [&](const auto& label) { return label.second >= length; });
      functions_[index].instructions = std::move(kept);
      resolve_branches(functions_[index], labels);
    }
    std::erase_if(functions_, [](const Function& function) {
      return std::none_of(function.instructions.begin(), function.instructions.end(),
                          [](const Instruction& one) { return one.mnemonic->opcode != nullptr; });
    });
    metadata_.complete(functions_);
    return std::move(functions_);
  }

 private:
  struct Heading {
    std::string name;
    bool certain = false;  // a bare `name:` may be a label or a word of prose
  };
  struct Extra {
    std::vector<std::string> labels;
    bool may_be_padding = false;
  };

  void read_label(const Line& line, std::string_view text) {
    const bool certain = line.label_has_address || scan::contains(text, "; @");
    if (targets_.contains(line.label) || (is_local_label(line.label) && !scan::contains(text, "; @"))) {
      labels_.push_back(line.label);
    } else if (certain || ended_) {
      if (certain || !heading_ || !heading_->certain) heading_ = {line.label, certain};
      labels_.clear();
    } else {
      labels_.push_back(line.label);
      after_prose_ = true;
    }
  }

  void add(Line& line) {
    Instruction& instruction = *line.instruction;
    const Mnemonic& mnemonic = *instruction.mnemonic;
    const bool restarts = ended_ && instruction.address == 0 && after_prose_;
    if (functions_.empty() || heading_ || restarts) {
      functions_.push_back({.name = heading_ ? heading_->name : "", .architecture = metadata_.architecture()});
      targets_.clear();
      if (heading_) labels_.insert(labels_.begin(), heading_->name);
    }
    const bool may_be_padding =
        scan::is_one_of(mnemonic.text, "s_nop s_code_end v_illegal") || (ended_ && line.is_zero_word);
    const bool ends = mnemonic.is(Role::kEnd);
    if (!may_be_padding) ended_ = ends || (mnemonic.is(Role::kJump) && seen_end_);
    seen_end_ = (seen_end_ && !heading_) || ends;
    if (is_branch(instruction)) targets_.insert(instruction.operands[0]);

    // A bare `name:` counts as a heading only if a whole program follows it.
    if (heading_) opening_ = sightings_.size();
    sightings_.push_back({instruction.text, instruction.address, after_prose_ || heading_,
                          heading_ && heading_->certain, ends, line.in_sentence});
    if (ends && opening_) sightings_[*std::exchange(opening_, std::nullopt)].after_heading = true;
    if (labels_.size() > (heading_ ? 1U : 0U)) instruction.label = labels_.back();
    instruction.source = metadata_.source();
    extras_.push_back({std::exchange(labels_, {}), may_be_padding});
    functions_.back().instructions.push_back(std::move(instruction));
    heading_.reset();
    after_prose_ = line.in_sentence;
  }

  LineReader lines_;
  MetadataReader metadata_;
  std::vector<Function> functions_;
  std::vector<amd::Sighting> sightings_;
  std::vector<Extra> extras_;  // parallel to sightings_
  std::optional<Heading> heading_;
  std::optional<std::size_t> opening_;
  std::vector<std::string> labels_;
  std::set<std::string> targets_;
  bool ended_ = true, seen_end_ = false, after_prose_ = false;
};

}  // namespace

std::vector<Function> scan_functions(std::span<const std::string> lines) {
  FunctionScanner scanner;
  for (const std::string& line : lines) scanner.read(line);
  return std::move(scanner).finish();
}

}  // namespace lanewise::gcn
