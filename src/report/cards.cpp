#include "report/cards.hpp"

#include <fmt/core.h>

#include "base/wording.hpp"
#include "report/formats.hpp"
#include "report/text_style.hpp"
#include "results/json_writer.hpp"

namespace lanewise::report {
namespace {

using results::Card;
using results::OperationPeak;

std::string cards_json(const results::Cards& cards) {
  std::string json;
  const results::JsonWriter::Sink sink = [&](std::string_view piece) { json += piece; };
  results::JsonWriter(sink).document(cards);
  return json;
}

std::string exact_cell(std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; }
std::string rounded_cell(std::optional<double> value, double unit = 1) {
  return value ? rounded_text(*value / unit) : "";
}

std::optional<double> flops_of(const Card& card, std::string_view operation) {
  for (const OperationPeak& peak : card.peaks)
    if (peak.operation == operation) return peak.flops_per_second;
  return std::nullopt;
}

std::string peaks_text(const Style& style, const Card& card) {
  std::vector<Row> rows = {{"Operation", "G results/s", "GFLOPS", "Cost in FMAs", "Latency", "FLOPs/byte"}};
  for (const OperationPeak& peak : card.peaks)
    rows.push_back({peak.words, rounded_cell(peak.results_per_second, 1e9), rounded_cell(peak.flops_per_second, 1e9),
                    rounded_cell(peak.fp32_fma_cost), rounded_cell(peak.latency_cycles),
                    rounded_cell(peak.ridge_flops_per_byte)});
  return fmt::format("{} ({}, {}): {} units at {:.0f} MHz, memory {:.0f} GB/s{}\n\n{}\n",
                     style.paint(Tone::kBold, printable(card.product)), printable(card.name),
                     printable(card.architecture), card.sm_count, card.clock_hz / 1e6,
                     card.memory_bytes_per_second / 1e9, card.validated ? "" : "; not validated",
                     table(style, "  ", "lrrrrr", rows));
}

}  // namespace

std::string render_card_list(const results::Cards& cards, std::string_view format, bool colour) {
  if (format == "json") return cards_json(cards);
  std::vector<Row> rows = {
      {"Name", "Product", "Architecture", "Units", "MHz", "GB/s", "fp32 GFLOPS", "fp64 GFLOPS", "Times"}};
  for (const Card& card : cards.gpus)
    rows.push_back({card.name, card.product, card.architecture, std::to_string(card.sm_count),
                    rounded_cell(card.clock_hz, 1e6), rounded_cell(card.memory_bytes_per_second, 1e9),
                    rounded_cell(flops_of(card, "fp32_fma"), 1e9), rounded_cell(flops_of(card, "fp64_fma"), 1e9),
                    card.validated ? "validated" : "not validated"});
  if (format == "text") return table({colour}, "", "lllrrrrrl", rows);
  std::string csv;
  for (const Row& row : rows) csv += csv_row(row);
  return csv;
}

std::string render_peaks(const results::Cards& cards, std::string_view format, bool colour) {
  if (format == "json") return cards_json(cards);
  if (format == "csv") {
    std::string csv = csv_row({"gpu", "operation", "results_per_second", "flops_per_second", "fp32_fma_cost",
                               "latency_cycles", "ridge_flops_per_byte", "origin"});
    for (const Card& card : cards.gpus)
      for (const OperationPeak& peak : card.peaks)
        csv += csv_row({card.name, peak.operation, exact_cell(peak.results_per_second),
                        exact_cell(peak.flops_per_second), exact_cell(peak.fp32_fma_cost),
                        exact_cell(peak.latency_cycles), exact_cell(peak.ridge_flops_per_byte), peak.origin});
    return csv;
  }
  std::string text;
  for (const Card& card : cards.gpus) text += peaks_text({colour}, card);
  return text + wrapped("",
                        "Cost is the number of fp32 FMAs that take as long. Latency is in cycles. A kernel that does "
                        "more FLOPs for each byte of memory traffic than the last column is bound by compute.");
}

}  // namespace lanewise::report
