#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "gpu/gpu.hpp"

namespace lanewise::results {

struct OperationPeak {
  std::string operation;  // "fp32_fma"
  std::string words;
  double results_per_second = 0;
  double fp32_fma_cost = 0;  // how many fp32 FMAs take as long as one of these
  std::optional<double> flops_per_second;
  std::optional<double> ridge_flops_per_byte;  // from here on, a kernel of this operation is bound by compute
  std::optional<double> latency_cycles;
  std::string origin;
  LANEWISE_FIELDS(operation, words, results_per_second, fp32_fma_cost, flops_per_second, ridge_flops_per_byte,
                  latency_cycles, origin)
};

struct Card {
  std::string name, product, architecture;
  bool validated = false;
  std::uint32_t sm_count = 0;
  double clock_hz = 0;
  double memory_bytes_per_second = 0;
  std::vector<OperationPeak> peaks;
  LANEWISE_FIELDS(name, product, architecture, validated, sm_count, clock_hz, memory_bytes_per_second, peaks)
};

// What `peak` and `gpus` report.
struct Cards {
  int format_version = 1;
  std::vector<Card> gpus;
  LANEWISE_FIELDS(format_version, gpus)
};

Cards describe_cards(const std::vector<std::string>& names_or_paths);

}  // namespace lanewise::results
