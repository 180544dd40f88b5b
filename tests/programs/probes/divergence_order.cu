// Prints the order in which the parts of a split warp run, and which lanes run together.
#include <algorithm>
#include <map>

#include "harness.cuh"

struct Mark {
  unsigned clock, place, lanes, unused;
};
constexpr int kMarks = 64;

#define MARK(place) (log[marks++ % kMarks * 32 + threadIdx.x] = Mark{static_cast<unsigned>(clock()), place, __activemask()})
#define PROBE(name) __global__ void name(Mark* log, const unsigned* keys, unsigned* memory)
#define START unsigned marks = 0, key = keys[threadIdx.x]
// Enough work that the compiler keeps a branch.
#define WORK(n) for (int step = 0; step < 6; ++step) memory[64 + 32 * step + threadIdx.x] += key * n

PROBE(if_else) {
  START;
  if (key & 1) { MARK(1); WORK(3); MARK(2); } else { MARK(3); WORK(key); MARK(4); }
  MARK(5);
}

PROBE(loop_with_returns) {
  START;
#pragma unroll 1
  for (unsigned trip = 0; trip < memory[1] + 6; ++trip) {
    MARK(1);
    if (trip == key) { MARK(2); WORK(3); return; }
    if (trip + 5 == key) { MARK(3); WORK(key); return; }
  }
  MARK(4);
}

PROBE(nested) {
  START;
  if (key & 1) {
    if (key & 2) { MARK(1); WORK(3); } else { MARK(2); WORK(key); return; }
    MARK(3);
  } else if (key & 4) { MARK(4); WORK(key * key); } else { MARK(5); WORK(7); }
  MARK(6);
}

template <unsigned kPlace>
__device__ __noinline__ void marked(Mark* log, unsigned marks) { MARK(kPlace); }
__device__ void (*callees[4])(Mark*, unsigned) = {marked<3>, marked<1>, marked<4>, marked<2>};

PROBE(indirect_call) {
  START;
  callees[key % 4](log, marks++);
  MARK(5);
}

PROBE(jump_table) {
  START;
  switch (key) {
    case 0: MARK(1); WORK(3); break;
    case 1: MARK(2); WORK(key + 9);
    case 2: MARK(3); WORK(key * key); break;
    case 3: MARK(4); WORK(marks); break;
    case 4: MARK(5); WORK(memory[2]);
    case 5: MARK(6); WORK(memory[3] * 3); break;
    case 6: MARK(7); WORK(memory[4] / 3); break;
  }
  MARK(8);
}

PROBE(volatile_loop) {
  START;
#pragma unroll 1
  for (unsigned trip = 0; trip < key + *static_cast<volatile unsigned*>(memory); ++trip) MARK(1);
  MARK(2);
  WORK(3);
  MARK(3);
}

PROBE(atomic_loop) {
  START;
#pragma unroll 1
  for (unsigned trip = 0; trip < key; trip += 1 + atomicAdd(memory + 32 + threadIdx.x, 0)) {
    MARK(1);
    if ((key + trip) & 1) { MARK(2); WORK(3); }
    MARK(3);
  }
  MARK(4);
}

PROBE(lock) {
  START;
  if (key > 3) {
    while (atomicCAS(memory, 0, 1) != 0) {}
    MARK(1);
    __threadfence();
    atomicExch(memory, 0);
  }
  MARK(2);
}

PROBE(compare_and_swap) {
  START;
  unsigned seen = 0, expected;
  do {
    MARK(1);
    expected = seen;
    seen = atomicCAS(memory + key, expected, expected + 1);
  } while (seen != expected);
  MARK(2);
}

PROBE(shared_float_add) {
  START;
  __shared__ float sums[8];
  sums[threadIdx.x % 8] = 0;
  __syncwarp();
  const float before = atomicAdd(sums + key, 1.0f);
  MARK(static_cast<unsigned>(before) + 1);
}

PROBE(barrier_in_branch) {
  START;
  if (key & 1) { MARK(1); WORK(3); __syncwarp(); MARK(2); } else { MARK(3); WORK(key); __syncwarp(); MARK(4); }
  MARK(5);
}

int main() {
  Random random(1);
  int probe_number = 0;
  for (auto probe : {if_else, loop_with_returns, nested, indirect_call, jump_table, volatile_loop, atomic_loop, lock,
                     compare_and_swap, shared_float_add, barrier_in_branch}) {
    for (int trial = 0; trial < 8; ++trial) {
      std::vector<unsigned> keys;
      for (unsigned lane = 0; lane < 32; ++lane) {
        const unsigned fixed[] = {lane % 8, 7 - lane % 8, lane == 0 ? 5u : 0u, lane == 31 ? 0u : 5u};
        keys.push_back(trial < 4 ? fixed[trial] : random.next() % 8);
      }
      Mark* log = device_zeros<Mark>(kMarks * 32);
      probe<<<1, 32>>>(log, to_device(keys), device_zeros<unsigned>(512));
      const std::vector<Mark> marks = to_host(log, kMarks * 32);
      std::map<std::tuple<int, unsigned, unsigned>, int> in_order;
      for (const Mark& mark : marks)
        if (mark.place != 0) ++in_order[{static_cast<int>(mark.clock - marks[0].clock), mark.place, mark.lanes}];
      std::printf("%d.%d", probe_number, trial);
      for (const auto& [mark, count] : in_order) std::printf(" %u:%08x", std::get<1>(mark), std::get<2>(mark));
      std::printf("\n");
    }
    ++probe_number;
  }
}
