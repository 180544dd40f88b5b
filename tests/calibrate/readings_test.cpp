#include "calibrate/readings.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "gpu/gpu.hpp"
#include "gpu/performance.hpp"
#include "load/compile.hpp"

namespace lanewise::calibrate {
namespace {

Readings recorded() { return parse_readings(read_file("tests/calibrate/h100.txt")); }

TEST(Readings, BecomeAFileThatLoads) {
  const TemporaryFolder folder;
  write_file(folder / "card.toml", gpu_file_text({90, "A card of its own"}, recorded()));
  const gpu::Gpu card = gpu::find(folder / "card.toml");
  EXPECT_EQ(card.product, "A card of its own");
  EXPECT_EQ(card.memory_bytes, 85'017'493'504);
  EXPECT_EQ(card.performance->of(gpu::Operation::kFp32Fma).throughput, 128);
  EXPECT_EQ(card.performance->of(gpu::Operation::kFp64Fma).latency, 8);
  EXPECT_FALSE(card.validated);
}

TEST(Readings, MustMakeSense) { EXPECT_THROW(parse_readings("value l2.requests -3\n"), Error); }

TEST(Benchmarks, HoldWhatTheyMeanToTime) {
  const load::BuildOptions options{.definitions = {"SM_VERSION=90"}, .nvcc_flags = {"-std=c++17", "-arch=sm_90a"}};
  const auto module = load::read_cubin(load::compile_kernels("src/calibrate/benchmarks/main.cu", 90, options));
  Readings readings = recorded();
  check_loops(readings, *module);
  readings.loops.front().count *= 2;
  EXPECT_THROW(check_loops(readings, *module), Error);
}

}  // namespace
}  // namespace lanewise::calibrate
