#include <gtest/gtest.h>

#include "measure/caches/l1_cache.hpp"
#include "measure/caches/l2_cache.hpp"

namespace lanewise::measure {
namespace {

constexpr int kLevel = 6;
constexpr std::uint64_t kLinesPerMegabyte = (1 << 20) / kBytesPerLine;

class SampledL2 : public testing::Test {
 protected:
  // In megabytes, as if every line had been simulated.
  template <class Request>
  L2Outcome sweep(std::uint64_t megabytes, std::uint8_t sectors, Request request) {
    L2Outcome total;
    moment_ += 100;
    for (std::uint64_t line = 0; line < megabytes * kLinesPerMegabyte; ++line)
      if (spread(line) >> (32 - kLevel) == 0)
        total.add(request(L2Cache::Request{line, moment_, 0, sectors}), (kBytesPerSector << kLevel) / double{1 << 20});
    return total;
  }
  L2Outcome read(std::uint64_t megabytes, std::uint8_t sectors = 0b1111) {
    return sweep(megabytes, sectors, [&](const auto& request) { return l2_.read(request); });
  }
  L2Outcome write(std::uint64_t megabytes, std::uint32_t words) {
    return sweep(megabytes, 0b1111, [&](const auto& request) { return l2_.write(request, words); });
  }

  L2Cache l2_{gpu::find("h100"), kLevel, ~std::uint64_t{0}};
  std::uint32_t moment_ = 0;
};

TEST_F(SampledL2, HoldsWhatFits) {
  EXPECT_NEAR(read(16).dram_reads, 16, 0.1);
  EXPECT_EQ(read(16).dram_reads, 0);
}

TEST_F(SampledL2, LosesWhatDoesNot) {
  read(100);
  EXPECT_NEAR(read(100).dram_reads, 100, 1);
}

TEST_F(SampledL2, FetchesSectorsInPairs) {
  EXPECT_NEAR(read(8, 0b0001).dram_reads, 4, 0.1);
  EXPECT_EQ(read(8, 0b0010).dram_reads, 0);
}

TEST_F(SampledL2, KeepsStoresUntilItMustWriteThemBack) {
  EXPECT_EQ(write(8, ~0U).dram_writes, 0);
  const L2Outcome many = write(100, ~0U);
  EXPECT_NEAR(many.dram_writes, 80, 6);
  EXPECT_EQ(many.dram_reads, 0);
}

TEST_F(SampledL2, ReadsTheRestOfPartlyWrittenSectors) { EXPECT_GT(write(32, 0x5555'5555).dram_reads, 24); }

TEST(L1, DropsTheLeastRecentlyUsed) {
  L1Cache one_set(8);
  for (const std::uint64_t line : {0, 1, 2, 3, 4, 5, 6, 7, 0, 8}) one_set.use(line).sectors = 1;
  EXPECT_EQ(one_set.use(0).sectors, 1);
  EXPECT_EQ(one_set.use(1).sectors, 0);
}

}  // namespace
}  // namespace lanewise::measure
