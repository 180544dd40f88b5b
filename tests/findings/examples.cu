// Every example of examples/rules in one program, which compiles in a fraction of the time. It runs those named.
#include <cstring>

#define main uncoalesced_access
#include "../../examples/rules/uncoalesced_access.cu"
#undef main
#define main bank_conflict
#include "../../examples/rules/bank_conflict.cu"
#undef main
#define main narrow_access
#include "../../examples/rules/narrow_access.cu"
#undef main
#define main local_memory
#include "../../examples/rules/local_memory.cu"
#undef main
#define main divergence
#include "../../examples/rules/divergence.cu"
#undef main
#define main low_occupancy
#include "../../examples/rules/low_occupancy.cu"
#undef main
#define main partial_wave
#include "../../examples/rules/partial_wave.cu"
#undef main
#define main double_promotion
#include "../../examples/rules/double_promotion.cu"
#undef main
#define main slow_division
#include "../../examples/rules/slow_division.cu"
#undef main
#define main atomic_contention
#include "../../examples/rules/atomic_contention.cu"
#undef main
#define main out_of_bounds
#include "../../examples/rules/out_of_bounds.cu"
#undef main
#define main invalid_launch
#include "../../examples/rules/invalid_launch.cu"
#undef main
#define main shared_race
#include "../../examples/rules/shared_race.cu"
#undef main
#define main misaligned_access
#include "../../examples/rules/misaligned_access.cu"
#undef main

#define RUN(example) \
  if (std::strcmp(argv[index], #example) == 0) example()

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    RUN(uncoalesced_access);
    RUN(bank_conflict);
    RUN(narrow_access);
    RUN(local_memory);
    RUN(divergence);
    RUN(low_occupancy);
    RUN(partial_wave);
    RUN(double_promotion);
    RUN(slow_division);
    RUN(atomic_contention);
    RUN(out_of_bounds);
    RUN(invalid_launch);
    RUN(shared_race);
    RUN(misaligned_access);
  }
}
