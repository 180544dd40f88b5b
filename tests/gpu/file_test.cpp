#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "gpu/peaks.hpp"
#include "gpu/performance.hpp"
#include "gpu/sheet.hpp"

namespace lanewise::gpu {
namespace {

using testing::HasSubstr;

class GpuFile : public testing::Test {
 protected:
  std::string saved(const std::string& name, const std::string& text) {
    write_file(folder_ / name, text);
    return folder_ / name;
  }

  std::string refusal(const std::string& text) {
    try {
      find(saved("card.toml", text));
    } catch (const Error& error) {
      return error.what();
    }
    return "it was accepted";
  }

  const std::string kHead = "format_version = 1\ninherits = 'h100'\n";
  TemporaryFolder folder_;
};

TEST_F(GpuFile, InheritsAndOverrides) {
  saved("parent.toml", kHead + "sm_count = 114\n");
  const Gpu gpu =
      find(saved("mine.toml",
                 "format_version = 1\ninherits = 'parent.toml'\n[l2]\nlatency = {value = 300, origin = 'a probe'}\n"));
  EXPECT_EQ(gpu.name, "mine");
  EXPECT_EQ(gpu.sm_count, 114);
  EXPECT_EQ(gpu.performance->l2.latency, 300);
  EXPECT_EQ(gpu.sheet->entries().at("l2.latency").origin, "a probe");
  EXPECT_EQ(gpu.limits.shared_bytes_per_block_opt_in, 232448);
  EXPECT_TRUE(find("h100").validated);
  EXPECT_FALSE(gpu.validated);
  EXPECT_NE(gpu.sheet->digest(), find("h100").sheet->digest());
}

TEST_F(GpuFile, ReadsWhatWindowsEditorsSave) {
  EXPECT_EQ(find(saved("card.toml",
                       "\xEF\xBB\xBF"
                       "format_version = 1\r\ninherits = 'H100'\r\nsm_count = 7"))
                .sm_count,
            7);
}

TEST_F(GpuFile, NamesWhatIsWrong) {
  EXPECT_THAT(refusal(kHead + "sm_cuont = 3"), HasSubstr("card.toml:3: unknown key `sm_cuont`"));
  EXPECT_THAT(refusal(kHead + "sm_count = 0"), HasSubstr("must be from 1 to 4096"));
  EXPECT_THAT(refusal(kHead + "sm_count = 1.5"), HasSubstr("whole number"));
  EXPECT_THAT(refusal(kHead + "sm_count = '8'"), HasSubstr("must be a number"));
  EXPECT_THAT(refusal(kHead + "clock_mhz = nan"), HasSubstr("`clock_mhz` is nan"));
  EXPECT_THAT(refusal(kHead + "sm_count = ="), HasSubstr("card.toml:3"));
  EXPECT_THAT(refusal(""), HasSubstr("needs `format_version = 1`"));
  EXPECT_THAT(refusal("format_version = 2"), HasSubstr("newer lanewise"));
  EXPECT_THAT(refusal("format_version = 1"), HasSubstr("`product` is missing"));
  EXPECT_THAT(refusal("format_version = 1\ninherits = 'card.toml'"), HasSubstr("circle"));
  EXPECT_THAT(refusal("format_version = 1\ninherits = 'h101'"), HasSubstr("h100, h200"));
}

TEST_F(GpuFile, TheFirstFormatStillLoads) { EXPECT_EQ(find("tests/gpu/version1.toml").sm_count, 132); }

TEST(BuiltInCards, GiveEachValueAnOrigin) {
  for (const std::string& name : built_in_names()) {
    const Gpu gpu = find(name);
    for (const auto& [key, entry] : gpu.sheet->entries())
      EXPECT_TRUE(key == "vendor" || !entry.origin.ends_with(".toml")) << name << ": " << key;
  }
}

TEST(BuiltInCards, ReachTheirPublishedPeaks) {
  const std::pair<const char*, double> kTeraflops[] = {
      {"c2050", 1.03},   {"k20", 3.52},     {"p100", 10.6}, {"v100", 15.7}, {"t4", 8.1},       {"a100", 19.5},
      {"rtx3080", 29.8}, {"rtx4090", 82.6}, {"l4", 30.3},   {"h100", 66.9}, {"rtx5090", 104.8}};
  for (const auto& [name, teraflops] : kTeraflops) {
    const std::vector<Peak> all = peaks(find(name));
    const auto fma = std::find_if(all.begin(), all.end(), [](const Peak& peak) { return peak.key == "fp32_fma"; });
    EXPECT_NEAR(2 * fma->results_per_second / 1e12 / teraflops, 1, 0.01) << name;
  }
}

TEST(BuiltInCards, StandForTheirArchitectures) {
  for (const int sm_version : {20, 35, 52, 60, 70, 75, 80, 86, 89, 90, 100, 120})
    EXPECT_EQ(find(default_name(sm_version)).sm_version, sm_version);
}

}  // namespace
}  // namespace lanewise::gpu
