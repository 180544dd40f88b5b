#include "gpu/peaks.hpp"

#include <algorithm>

#include "gpu/amd.hpp"
#include "gpu/performance.hpp"
#include "gpu/sheet.hpp"

namespace lanewise::gpu {

namespace {

// An operation that is no single instruction: the issue slots that it takes on an H100, and its slow instructions.
struct Sequence {
  Operation operation;
  double slots, special, fp64, conversions_64;
};

constexpr Sequence kSequences[] = {{Operation::kFp32Sin, 27, 1, 0, 0},        {Operation::kFp32Sqrt, 12, 1, 0, 0},
                                   {Operation::kFp32Reciprocal, 13, 1, 0, 0}, {Operation::kFp32Divide, 17, 2, 0, 0},
                                   {Operation::kFp64Sin, 57, 0, 15, 2},       {Operation::kFp64Sqrt, 29, 1, 8, 0},
                                   {Operation::kFp64Reciprocal, 16, 1, 5, 0}, {Operation::kFp64Divide, 27, 1, 8, 0},
                                   {Operation::kIntDivide, 33, 3, 0, 0}};

// Results a cycle, as the busiest unit allows. 0 for an operation that is no such sequence.
double sequence_throughput(const Gpu& gpu, Operation operation) {
  const auto sequence = std::find_if(std::begin(kSequences), std::end(kSequences),
                                     [&](const Sequence& known) { return known.operation == operation; });
  if (sequence == std::end(kSequences)) return 0;
  const auto cycles = [&](double count, Operation of) {
    return count == 0 ? 0 : count / gpu.performance->of(of).throughput;
  };
  return 1 / std::max({cycles(sequence->slots, Operation::kFp32Fma), cycles(sequence->special, Operation::kSpecial),
                       cycles(sequence->fp64, Operation::kFp64Fma),
                       cycles(sequence->conversions_64, Operation::kConvert64)});
}

}  // namespace

std::vector<Peak> peaks(const Gpu& gpu) {
  if (gpu.amd) return amd_peaks(gpu);
  std::vector<Peak> result;
  for (std::size_t index = 0; index < kOperations.size(); ++index) {
    const auto& [key, words, flops] = kOperations[index];
    const auto& [given, latency] = gpu.performance->operations[index];
    const auto entry = gpu.sheet->entries().find("throughput." + std::string(key));
    const bool is_given = entry != gpu.sheet->entries().end();
    const double throughput = is_given ? given : sequence_throughput(gpu, static_cast<Operation>(index));
    if (throughput == 0) continue;
    result.push_back({std::string(key), std::string(words) + (is_given ? "" : " (estimate)"),
                      throughput * gpu.sm_count * gpu.clock_hz, flops, latency,
                      is_given ? entry->second.origin : "Estimated from the instructions that it takes"});
  }
  return result;
}

}  // namespace lanewise::gpu
