// The latency and bandwidth of L1, L2 and DRAM, and the rates of atomics.
#pragma once

#include <vector>

#include "bench.cuh"

constexpr std::size_t kLine = 128;
constexpr int kUnrolled = 8;

struct Buffer {
  char* start;
  std::size_t bytes;  // a power of two, and many times L2's
};

enum class Kind { kRead, kRead16, kWrite16, kCopy16, kAdd, kAddFloat, kFetchAdd, kWrite };

// Each group of lanes goes to one of `places`, which are `pitch` bytes apart.
struct Pattern {
  unsigned places, pitch, group = 1;
  bool random = false;
};

template <Kind kKind>
__global__ void __launch_bounds__(1024) traffic(char* start, Pattern pattern, int rounds) {
  constexpr bool kWide = kKind == Kind::kRead16 || kKind == Kind::kWrite16 || kKind == Kind::kCopy16;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x / pattern.group;
  unsigned turn = thread / pattern.group, sum = 0;
  start += thread % pattern.group * (kWide ? 16 : 4);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int copy = 0; copy < kUnrolled; ++copy, turn += step) {
      const std::size_t place = (pattern.random ? scramble(turn) >> 4 : turn) & (pattern.places - 1);
      char* const address = start + place * pattern.pitch;
      auto* const word = reinterpret_cast<unsigned*>(address);
      uint4 wide{turn, turn, turn, turn};
      if (kKind == Kind::kRead) sum ^= __ldcg(word);
      if (kKind == Kind::kRead16 || kKind == Kind::kCopy16) wide = __ldcg(reinterpret_cast<uint4*>(address));
      if (kKind == Kind::kRead16) sum ^= wide.x ^ wide.y ^ wide.z ^ wide.w;
      if (kKind == Kind::kWrite16) *reinterpret_cast<uint4*>(address) = wide;
      if (kKind == Kind::kCopy16)
        *reinterpret_cast<uint4*>(address + std::size_t{pattern.places} * pattern.pitch) = wide;
      if (kKind == Kind::kWrite) *word = turn;
      if (kKind == Kind::kAdd) atomicAdd(word, turn);
      if (kKind == Kind::kAddFloat) atomicAdd(reinterpret_cast<float*>(address), 1.f);
      if (kKind == Kind::kFetchAdd) sum ^= atomicAdd(word, turn);
    }
  }
  keep(sum);
}

// Places visited in a cycle. The difference between a long run and a short one leaves out the launch and the tail.
template <Kind kKind>
double visits_per_cycle(const Buffer& buffer, Pattern pattern, int blocks, int rounds) {
  const char* const kOpcodes[] = {"LDG", "LDG", "STG", "STG", "RED REDG", "RED REDG", "ATOMG", "STG"};
  expect_in_loop(traffic<kKind>, kUnrolled, kOpcodes[static_cast<int>(kKind)]);
  const auto seconds = [&](int count) {
    return seconds_of([&] { traffic<kKind><<<blocks, 1024>>>(buffer.start, pattern, count); });
  };
  return 1024.0 * blocks / pattern.group * kUnrolled * rounds / ((seconds(2 * rounds) - seconds(rounds)) * clock_hz());
}

// Links `lines` lines into one ring, in an order that no prefetcher follows.
__global__ void link_ring(char* start, unsigned lines) {
  const unsigned line = blockIdx.x * blockDim.x + threadIdx.x;
  if (line < lines)
    *reinterpret_cast<char**>(start + line * kLine) = start + ((line * 1664525u + 1) & (lines - 1)) * kLine;
}

constexpr int kHops = 1024;
__device__ unsigned hop_cycles[kHops];

// Times each hop by itself, after `warming` hops.
template <bool kThroughL1>
__global__ void follow_ring(unsigned long long at, int warming) {
  __shared__ volatile unsigned stamps[kHops + 1], landed;
#pragma unroll 1
  for (int hop = -warming; hop <= kHops; ++hop) {
    const auto* const next = reinterpret_cast<const unsigned long long*>(at);
    stamps[max(hop, 0)] = clock();
    at = kThroughL1 ? __ldca(next) : __ldcg(next);
    landed = at;
  }
  for (int hop = 0; hop < kHops; ++hop) hop_cycles[hop] = stamps[hop + 1] - stamps[hop] + (landed == 1);
}

__global__ void circle_in_l1(unsigned long long at) {
  time_rounds(kHops / kUnrolled, [&] {
#pragma unroll
    for (int hop = 0; hop < kUnrolled; ++hop) at = __ldca(reinterpret_cast<const unsigned long long*>(at));
  });
  keep(at);
}

// Sorted. A flush leaves the ring in DRAM alone.
template <bool kThroughL1>
std::vector<unsigned> hop_times(const Buffer& buffer, unsigned lines, bool flush) {
  expect_in_loop(follow_ring<kThroughL1>, 1, "LDG");
  link_ring<<<lines / 128 + 1, 128>>>(buffer.start, lines);
  if (flush) check(cudaMemset(buffer.start + buffer.bytes / 2, 0, buffer.bytes / 2));
  follow_ring<kThroughL1><<<1, 1>>>(reinterpret_cast<std::uintptr_t>(buffer.start), flush ? 0 : lines);
  std::vector<unsigned> cycles(kHops);
  check(cudaMemcpyFromSymbol(cycles.data(), hop_cycles, sizeof hop_cycles));
  std::sort(cycles.begin(), cycles.end());
  return cycles;
}

inline double mean_of(const std::vector<unsigned>& sorted, double from, double to) {
  double sum = 0, count = 0;
  for (std::size_t index = from * sorted.size(); index < to * sorted.size(); ++index, ++count) sum += sorted[index];
  return sum / count;
}

inline void measure_latencies(const Buffer& buffer) {
  const double l1_hop = hop_times<true>(buffer, 32, false)[kHops / 2];
  expect_in_loop(circle_in_l1, kUnrolled, "LDG");
  const double l1 = cycles_of([&] { circle_in_l1<<<1, 1>>>(reinterpret_cast<std::uintptr_t>(buffer.start)); }) / kHops;
  const double overhead = l1_hop - l1;
  report("sm.l1_latency", l1);
  report("l2.latency", mean_of(hop_times<false>(buffer, 4096, false), 0, 0.98) - overhead);

  // Where L2 has two partitions, half of the lines are behind the far one. The slowest hops meet a refresh.
  const std::vector<unsigned> dram = hop_times<false>(buffer, 1 << 15, true);
  const double near = mean_of(dram, 0.02, 0.42), far = mean_of(dram, 0.52, 0.88);
  const bool is_split = far > 1.2 * near;
  const double usual = (near + far) / 2, slow_from = far + (is_split ? far - near : near) / 3;
  const double slow_share =
      static_cast<double>(dram.end() - std::lower_bound(dram.begin(), dram.end(), slow_from)) / kHops;
  report("l2.partitions", is_split ? 2 : 1);
  report("l2.far_latency", is_split ? far - near : 0);
  report("dram.latency", (is_split ? near : usual) - overhead);
  report("dram.refresh_share", slow_share);
  report("dram.refresh_latency", slow_share == 0 ? 0 : 2 * (mean_of(dram, 1 - slow_share, 0.998) - usual));
}

// Each warp has one line under way at a time.
template <bool kCopy>
__global__ void __launch_bounds__(1024) stream_in_step(unsigned* words, unsigned count, int rounds) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const unsigned zero = __ldcg(words + (index & (count - 1)));
    if (kCopy) words[count + (index & (count - 1))] = zero;
    index += gridDim.x * blockDim.x + zero;
  }
  keep(index);
}

// At load u, latency exceeds that of an idle DRAM by this times u / (1 - u).
template <bool kCopy>
double queue_latency(const Buffer& buffer, double most_lines_per_cycle, int busy_warps) {
  constexpr int kRounds = 1000;
  expect_in_loop(stream_in_step<kCopy>, 1, "LDG");
  const auto round_trip = [&](int warps) {
    return clock_hz() / kRounds * seconds_of([&] {
             stream_in_step<kCopy>
                 <<<2 * sm_count(), 16 * warps>>>(reinterpret_cast<unsigned*>(buffer.start), buffer.bytes / 8, kRounds);
           });
  };
  const double idle = round_trip(2), loaded = round_trip(busy_warps);
  const double load = std::min(sm_count() * busy_warps / loaded / most_lines_per_cycle, 0.95);
  return std::max((loaded - idle) * (1 - load) / load, 1.0);
}

inline void measure_dram(const Buffer& buffer, int blocks) {
  const double pin_bytes_per_second =
      2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  const double pin_lines = pin_bytes_per_second / clock_hz() / kLine;
  const auto lines = static_cast<unsigned>(buffer.bytes / kLine);
  const double reads = visits_per_cycle<Kind::kRead16>(buffer, {lines, kLine, 8}, blocks, 32);
  const double copies = visits_per_cycle<Kind::kCopy16>(buffer, {lines / 2, kLine, 8}, blocks, 16);
  const auto share = [&](double lines_per_cycle) { return std::min(lines_per_cycle / pin_lines, 1.0); };
  report("dram.gb_per_second", pin_bytes_per_second / 1e9);
  report("dram.read_efficiency", share(reads));
  report("dram.copy_efficiency", share(2 * copies));
  report("dram.sparse_efficiency", share(visits_per_cycle<Kind::kRead>(buffer, {lines, kLine}, blocks, 8) / 2));
  report("dram.random_efficiency",
         share(visits_per_cycle<Kind::kRead>(buffer, {lines * 4, 32, 1, true}, blocks, 8) / 2));
  check(cudaMemset(buffer.start, 0, buffer.bytes));
  const int warps = attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 32;
  report("dram.queue_latency", queue_latency<false>(buffer, reads, warps));
  report("dram.mixed_queue_latency", queue_latency<true>(buffer, copies, warps / 2));
}

__global__ void fill_local(int rounds, int one) {
  volatile int words[32];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int word = 0; word < 32; ++word) words[word * one % 32] = round;
  }
  keep<int>(words[one]);
}

inline double local_lines_per_cycle() {
  constexpr int kRounds = 100, kWarps = 8;
  expect_in_loop(fill_local, 32, "STL");
  const auto seconds = [](int rounds) {
    return seconds_of([&] { fill_local<<<sm_count(), 32 * kWarps>>>(rounds, 1); });
  };
  return 32.0 * kRounds * kWarps * sm_count() / ((seconds(2 * kRounds) - seconds(kRounds)) * clock_hz());
}

inline void measure_l2(const Buffer& buffer, int blocks) {
  constexpr unsigned kLines = 1 << 14;
  const Pattern lines{kLines, kLine, 8}, words{kLines * 4, 32, 1, true};
  report("l2.sm_requests", visits_per_cycle<Kind::kRead>(buffer, words, 1, 16));
  report("l2.sm_read_sectors", 4 * visits_per_cycle<Kind::kRead16>(buffer, lines, 1, 64));
  report("l2.sm_write_packets", 4 * visits_per_cycle<Kind::kWrite16>(buffer, lines, 1, 32));
  report("l2.requests", visits_per_cycle<Kind::kRead>(buffer, words, blocks, 16));
  report("l2.read_sectors", 4 * visits_per_cycle<Kind::kRead16>(buffer, {kLines, kLine, 8, true}, blocks, 32));
  report("l2.write_packets", 4 * visits_per_cycle<Kind::kWrite16>(buffer, {kLines, kLine, 8, true}, blocks, 32));
  // One word in a line takes a packet for the header and one for the sector.
  report("l2.partial_write_packets", 2 * visits_per_cycle<Kind::kWrite>(buffer, {kLines * 4, kLine}, blocks, 8));
  report("l2.local_write_packets", 4 * local_lines_per_cycle());
  report("l2.atomic_sectors", visits_per_cycle<Kind::kAdd>(buffer, words, blocks, 8));
  report("l2.fetching_atomic_sectors", visits_per_cycle<Kind::kFetchAdd>(buffer, words, blocks, 8));
  report("l2.hot_slice_cycles", 1 / visits_per_cycle<Kind::kAdd>(buffer, {1, 0}, 16, 2));
  report("l2.hot_float_cycles", 1 / visits_per_cycle<Kind::kAddFloat>(buffer, {1, 0}, 16, 2));
}

inline void measure_memory(const Buffer& buffer) {
  const int blocks = sm_count() * (attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 1024);
  measure_latencies(buffer);
  measure_l2(buffer, blocks);
  measure_dram(buffer, blocks);
}
