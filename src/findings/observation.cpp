#include "findings/observation.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/scan.hpp"

namespace lanewise::findings {

const measure::SampledRequests* Observation::sampled(std::uint32_t index, exec::Space space) const {
  const auto found = samples.find({index, space});
  return found == samples.end() ? nullptr : &found->second;
}

std::uint64_t Observation::total_executed() const {
  std::uint64_t total = 0;
  for (const exec::InstructionCounts& own : execution.counts) total += own.executed;
  return total;
}

std::string_view Observation::code_at(const SourceLine& where) const {
  const std::string_view text = listing.source_text(where);
  return scan::trimmed(text.substr(0, std::min(text.find("//"), text.find("/*"))));
}

Instructions Observation::select(const std::function<bool(std::uint32_t)>& test) const {
  Instructions chosen;
  for (std::uint32_t index = 0; index < execution.counts.size(); ++index)
    if (counts(index).enabled_lanes != 0 && test(index)) chosen.push_back(index);
  return chosen;
}

std::vector<Instructions> Observation::by_line(const Instructions& instructions) const {
  std::map<std::tuple<std::uint32_t, int, std::string_view>, std::size_t> places;
  std::vector<Instructions> groups;
  for (const std::uint32_t index : instructions) {
    const results::ListedInstruction& listed = listing.instructions[index];
    const std::string_view kind = listed.line == 0 ? instruction(index).mnemonic : std::string_view{};
    const auto [place, is_new] = places.try_emplace({listed.source, listed.line, kind}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(index);
  }
  return groups;
}

exec::Traffic Observation::traffic(const Instructions& instructions, exec::Space space) const {
  exec::Traffic sum{.kind = counts(instructions.front()).in(space).kind};
  for (const std::uint32_t index : instructions) {
    const exec::Traffic& own = counts(index).in(space);
    sum.requests += own.requests;
    sum.lanes += own.lanes;
    sum.bytes += own.bytes;
    sum.transactions += own.transactions;
    sum.ideal += own.ideal;
  }
  return sum;
}

void Observation::lead_with_most_wasteful(Instructions& instructions, exec::Space space) const {
  const auto worst = std::ranges::max_element(instructions, {}, [&](std::uint32_t index) {
    const exec::Traffic& own = counts(index).in(space);
    return std::pair(sampled(index, space) != nullptr, own.transactions - own.ideal);
  });
  std::rotate(instructions.begin(), worst, worst + 1);
}

std::string_view access_noun(exec::AccessKind kind) {
  return kind == exec::AccessKind::kLoad ? "load" : kind == exec::AccessKind::kStore ? "store" : "atomic";
}

bool has_word(std::string_view code, std::string_view words) {
  while (!code.empty()) {
    if (scan::is_one_of(scan::take_while(code, scan::is_word), words)) return true;
    scan::take_while(code, [](char c) { return !scan::is_word(c); });
  }
  return false;
}

bool is_atomic(exec::AccessKind kind) {
  return kind == exec::AccessKind::kAtomic || kind == exec::AccessKind::kReduction;
}

}  // namespace lanewise::findings
