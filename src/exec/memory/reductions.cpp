#include "exec/memory/reductions.hpp"

namespace lanewise::exec {

Update* ReductionLog::append(ApplyUpdates apply, std::size_t count, std::uint64_t lowest, std::uint64_t bytes) {
  start_ = std::min(start_, lowest);
  end_ = std::max(end_, lowest + bytes);
  if (stretches_.empty() || stretches_.back().apply != apply) stretches_.push_back({apply, 0});
  stretches_.back().count += count;
  updates_.resize(updates_.size() + count);
  return updates_.data() + updates_.size() - count;
}

void ReductionLog::apply() {
  const Update* next = updates_.data();
  for (const Stretch& stretch : stretches_) {
    stretch.apply(next, stretch.count);
    next += stretch.count;
  }
  if (!stretches_.empty()) *this = {};
}

bool ReductionLog::touches(std::uint64_t address, std::uint32_t bytes) {
  for (; indexed_ < updates_.size(); ++indexed_)
    words_.insert(reinterpret_cast<std::uint64_t>(updates_[indexed_].address) / 4);
  // An update of eight bytes may begin one word earlier.
  for (std::uint64_t at = address / 8 * 2; at * 4 < address + bytes; ++at)
    if (words_.contains(at)) return true;
  return false;
}

}  // namespace lanewise::exec
