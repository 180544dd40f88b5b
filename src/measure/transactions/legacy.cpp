#include "measure/transactions/legacy.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "isa/sass/properties.hpp"

namespace lanewise::measure {
namespace {

constexpr std::uint32_t kLineBytes = 128, kSegmentBytes = 32;

void add(LegacyTransactions::Traffic& sum, const LegacyTransactions::Traffic& part) {
  sum.requests += part.requests;
  sum.transactions += part.transactions;
  sum.segments += part.segments;
  sum.requested_bytes += part.requested_bytes;
  sum.moved_bytes += part.moved_bytes;
  sum.transaction_bytes = std::max(sum.transaction_bytes, part.transaction_bytes);
}

}  // namespace

class LegacyTransactions::Block : public exec::BlockObserver {
 public:
  explicit Block(LegacyTransactions& launch) : BlockObserver(kGlobalAccesses), launch_(launch) {}

  void accessed(const exec::Access& access) override {
    if (access.kind != exec::AccessKind::kLoad && access.kind != exec::AccessKind::kStore) {
      ++totals_.other_requests;
      return;
    }
    Traffic request{.requests = 1,
                    .requested_bytes = std::uint64_t{access.bytes} * std::popcount(access.lanes),
                    .transaction_bytes = launch_.sm_version_ < 50 ? kLineBytes : kSegmentBytes};
    const std::uint32_t lanes_in_part = std::min(32U, kLineBytes / access.bytes);
    std::uint64_t lines = 0;
    for (std::uint32_t first = 0; first < 32; first += lanes_in_part) {
      lines += distinct(access, first, lanes_in_part, kLineBytes);
      request.segments += distinct(access, first, lanes_in_part, kSegmentBytes);
    }
    request.transactions = launch_.sm_version_ < 50 ? lines : request.segments;
    if (fills_lines(access)) request.segments = lines * (kLineBytes / kSegmentBytes);
    request.moved_bytes = request.segments * kSegmentBytes;
    add(access.kind == exec::AccessKind::kLoad ? totals_.loads : totals_.stores, request);
  }

  void finish(const exec::BlockSummary& /*summary*/) override {
    add(launch_.totals_.loads, totals_.loads);
    add(launch_.totals_.stores, totals_.stores);
    launch_.totals_.other_requests += totals_.other_requests;
  }

 private:
  static std::uint64_t distinct(const exec::Access& access, std::uint32_t first, std::uint32_t lanes,
                                std::uint32_t unit) {
    std::array<std::uint64_t, 32> units;
    auto* end = units.begin();
    for (std::uint32_t lane = first; lane < first + lanes; ++lane) {
      const std::uint64_t number = (access.base + (*access.offsets)[lane]) / unit;
      if ((access.lanes >> lane & 1) != 0 && std::find(units.begin(), end, number) == end) *end++ = number;
    }
    return end - units.begin();
  }

  bool fills_lines(const exec::Access& access) const {
    return launch_.sm_version_ < 30 && access.kind == exec::AccessKind::kLoad &&
           modifier_among(launch_.code_.instructions[access.instruction], "CG CV").empty();
  }

  LegacyTransactions& launch_;
  Totals totals_;
};

std::unique_ptr<exec::BlockObserver> LegacyTransactions::watch(std::uint64_t /*block_index*/) {
  return std::make_unique<Block>(*this);
}

}  // namespace lanewise::measure
