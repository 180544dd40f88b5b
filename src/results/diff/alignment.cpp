#include "results/diff/alignment.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace lanewise::results {
namespace {

using Key = std::uint64_t;
using Keys = std::vector<Key>;  // parallel to a CodeGraph

Key mixed(Key a, Key b) {
  const Key product = (a ^ (b + 0x9e3779b97f4a7c15U + (a << 6))) * 0xbf58476d1ce4e5b9U;
  return product ^ (product >> 31);
}

Keys keys_of(const CodeGraph& graph, std::string CodeNode::*text) {
  Keys keys;
  for (const CodeNode& node : graph) keys.push_back(std::hash<std::string>{}(node.*text));
  return keys;
}

// Adds to each form those of its inputs: directly, or with `deep` all the way back. A value that comes round a loop
// counts by its form alone.
Keys with_inputs(const CodeGraph& graph, const Keys& forms, bool deep) {
  Keys keys(graph.size());
  for (std::size_t index = 0; index < graph.size(); ++index) {
    Key inputs = deep ? graph[index].placement : 0;
    for (const CodeNode::Input& input : graph[index].inputs) {
      const Key writer = deep && input.writer < index ? keys[input.writer] : forms[input.writer];
      inputs += mixed(mixed(writer, input.result), input.operand);
    }
    keys[index] = mixed(forms[index], inputs);
  }
  return keys;
}

class Matching {
 public:
  Matching(const CodeGraph& old_code, const CodeGraph& new_code)
      : old_code_(old_code), new_code_(new_code), taken_(old_code.size()), partners_(new_code.size()) {}

  // Pairs the instructions still free whose keys are equal, in order.
  void pair_equal(const Keys& old_keys, const Keys& new_keys) {
    std::unordered_map<Key, std::deque<std::uint32_t>> waiting;
    for (std::uint32_t index = 0; index < old_code_.size(); ++index)
      if (is_unpaired_old(index)) waiting[old_keys[index]].push_back(index);
    for (std::uint32_t index = 0; index < new_code_.size(); ++index) {
      const auto candidates = waiting.find(new_keys[index]);
      if (partners_[index] || new_code_[index].mnemonic.empty() || candidates == waiting.end()) continue;
      partners_[index] = candidates->second.front();
      taken_[*partners_[index]] = true;
      candidates->second.pop_front();
      if (candidates->second.empty()) waiting.erase(candidates);
    }
  }

  bool is_unpaired_old(std::uint32_t index) const { return !taken_[index] && !old_code_[index].mnemonic.empty(); }
  std::optional<std::uint32_t> partner_of_new(std::uint32_t index) const { return partners_[index]; }

 private:
  const CodeGraph& old_code_;
  const CodeGraph& new_code_;
  std::vector<bool> taken_;
  std::vector<std::optional<std::uint32_t>> partners_;
};

}  // namespace

std::vector<AlignedRow> align(const CodeGraph& old_code, const CodeGraph& new_code) {
  const Keys old_forms = keys_of(old_code, &CodeNode::form), new_forms = keys_of(new_code, &CodeNode::form);
  const Keys old_values = with_inputs(old_code, old_forms, true), new_values = with_inputs(new_code, new_forms, true);
  Matching matching(old_code, new_code);
  matching.pair_equal(old_values, new_values);
  matching.pair_equal(with_inputs(old_code, old_forms, false), with_inputs(new_code, new_forms, false));
  matching.pair_equal(old_forms, new_forms);
  matching.pair_equal(keys_of(old_code, &CodeNode::mnemonic), keys_of(new_code, &CodeNode::mnemonic));

  // A different value is blamed on the instruction where the difference begins.
  const auto keeps_value = [&](std::uint32_t index) {
    const std::optional<std::uint32_t> partner = matching.partner_of_new(index);
    return partner && old_values[*partner] == new_values[index];
  };
  const auto is_rewired = [&](std::uint32_t index) {
    return !keeps_value(index) && std::ranges::all_of(new_code[index].inputs, [&](const CodeNode::Input& input) {
      return input.writer >= index || keeps_value(input.writer);
    });
  };

  std::vector<AlignedRow> rows;
  const auto add_removed_from = [&](std::uint32_t index) {
    for (; index < old_code.size() && (matching.is_unpaired_old(index) || old_code[index].mnemonic.empty()); ++index)
      if (!old_code[index].mnemonic.empty()) rows.push_back({Edit::kRemoved, index, std::nullopt});
  };
  add_removed_from(0);
  for (std::uint32_t index = 0; index < new_code.size(); ++index) {
    if (new_code[index].mnemonic.empty()) continue;
    const std::optional<std::uint32_t> partner = matching.partner_of_new(index);
    if (!partner) {
      rows.push_back({Edit::kAdded, std::nullopt, index});
      continue;
    }
    const bool same = old_forms[*partner] == new_forms[index] && !is_rewired(index);
    rows.push_back({same ? Edit::kSame : Edit::kChanged, partner, index});
    add_removed_from(*partner + 1);
  }
  return rows;
}

}  // namespace lanewise::results
