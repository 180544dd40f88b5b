#include "results/cards.hpp"

#include <algorithm>

#include "gpu/peaks.hpp"
#include "gpu/sheet.hpp"

namespace lanewise::results {
namespace {

Card describe_card(const gpu::Gpu& gpu) {
  const bool nvidia = gpu.vendor == gpu::Vendor::kNvidia;
  Card card{.name = gpu.name,
            .product = gpu.product,
            .architecture = nvidia ? "sm_" + std::to_string(gpu.sm_version) : gpu.sheet->text("architecture"),
            .validated = gpu.validated,
            .sm_count = gpu.sm_count,
            .clock_hz = gpu.clock_hz,
            .memory_bytes_per_second = gpu.memory_bytes_per_second};
  const std::vector<gpu::Peak> peaks = gpu::peaks(gpu);
  const auto fma = std::find_if(peaks.begin(), peaks.end(), [](const auto& peak) { return peak.key == "fp32_fma"; });
  for (const gpu::Peak& peak : peaks) {
    OperationPeak row{.operation = peak.key,
                      .words = peak.words,
                      .results_per_second = peak.results_per_second,
                      .fp32_fma_cost = fma->results_per_second / peak.results_per_second,
                      .origin = peak.origin};
    if (peak.flops != 0) {
      row.flops_per_second = peak.results_per_second * peak.flops;
      row.ridge_flops_per_byte = *row.flops_per_second / gpu.memory_bytes_per_second;
    }
    if (peak.latency_cycles != 0) row.latency_cycles = peak.latency_cycles;
    card.peaks.push_back(std::move(row));
  }
  return card;
}

}  // namespace

Cards describe_cards(const std::vector<std::string>& names_or_paths) {
  Cards cards;
  for (const std::string& name : names_or_paths) cards.gpus.push_back(describe_card(gpu::find(name)));
  return cards;
}

}  // namespace lanewise::results
