#include "results/figures.hpp"

#include <utility>

namespace lanewise::results {

Figures& Figures::operator+=(const Figures& other) {
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    ((std::get<kIndex>(fields()) += std::get<kIndex>(other.fields())), ...);
  }
  (std::make_index_sequence<std::tuple_size_v<decltype(fields())>>{});
  return *this;
}

std::optional<Intensity> intensity_of(const Figures& figures) {
  if (figures.global_accesses == 0 || figures.global_bytes == 0) return std::nullopt;
  const auto flops = static_cast<double>(figures.flops());
  const double operations = flops + figures.integer_operations;
  return Intensity{flops / figures.global_accesses, flops / figures.global_bytes, operations / figures.global_accesses,
                   operations / figures.global_bytes};
}

}  // namespace lanewise::results
