#pragma once

#include <cstdint>
#include <memory>

#include "exec/observer.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::measure {

// Counts global memory transactions by the rules of Fermi, Kepler, Maxwell and Pascal, as nvprof did.
//
// A warp's request is first split so that each part asks for at most 128 bytes: in half-warps for 8-byte words and in
// quarter-warps for 16-byte words. On Fermi and Kepler each 128-byte line that a part touches is a transaction, which
// moves its 32-byte segments, or all four for a load that Fermi caches in L1. From Maxwell on each segment is one.
class LegacyTransactions : public exec::Observer {
 public:
  struct Traffic {
    std::uint64_t requests = 0, transactions = 0, segments = 0;
    std::uint64_t requested_bytes = 0, moved_bytes = 0;
    std::uint32_t transaction_bytes = 0;
  };
  struct Totals {
    Traffic loads, stores;
    std::uint64_t other_requests = 0;  // atomics
  };

  // `sm_version` is the card's, which need not be the code's.
  LegacyTransactions(const sass::Code& code, int sm_version) : code_(code), sm_version_(sm_version) {}

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;
  const Totals& totals() const { return totals_; }

 private:
  class Block;

  const sass::Code& code_;
  int sm_version_;
  Totals totals_;
};

}  // namespace lanewise::measure
