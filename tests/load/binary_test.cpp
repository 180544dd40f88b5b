#include "load/binary.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "load/compile.hpp"
#include "load/tools.hpp"

namespace lanewise::load {
namespace {

using testing::ElementsAre;
using testing::Field;

constexpr const char* kPtx = "tests/load/kernels.ptx";

const Kernel& kernel_named(const Module& module, const std::string& name) {
  return *std::ranges::find(module.kernels, name, &Kernel::name);
}

class Binaries : public testing::Test {
 protected:
  Binaries() { setenv("LANEWISE_CACHE", (scratch_ / "cache").c_str(), 1); }

  std::vector<std::byte> fat_binary(const std::string& compression) const {
    CudaTool("nvcc").run({kPtx, "-fatbin", "-gencode=arch=compute_75,code=[sm_80,compute_75]", "-Xfatbin=-compress-all",
                          "--compress-mode=" + compression, "-o", scratch_ / "fatbin"});
    return to_bytes(read_file(scratch_ / "fatbin"));
  }

  TemporaryFolder scratch_;
};

TEST_F(Binaries, CubinGivesResourcesAndParametersOnEachArchitecture) {
  for (const int sm_version : {75, 86, 90, 120}) {
    const auto module = read_cubin(assemble_ptx(read_file(kPtx), sm_version));
    const Kernel& kernel = kernel_named(*module, "staged");
    EXPECT_EQ(module->sm_version, sm_version);
    EXPECT_EQ(kernel.static_shared_bytes, 40);
    EXPECT_EQ(kernel.barriers, 1);
    EXPECT_GT(kernel.registers, 4);
    EXPECT_EQ(kernel.max_block, (Dim3{128, 1, 1}));
    EXPECT_THAT(kernel.parameters,
                ElementsAre(testing::FieldsAre(0, 8), testing::FieldsAre(8, 1), testing::FieldsAre(16, 8)));
  }
}

TEST_F(Binaries, InitialisedPointerBecomesARelocation) {
  const auto module = read_cubin(assemble_ptx(read_file(kPtx), 90));
  EXPECT_THAT(module->data, testing::Contains(Field(&DataSection::relocations,
                                                    ElementsAre(testing::FieldsAre(testing::_, "table", 4)))));
}

TEST_F(Binaries, SeparatelyCompiledCalleeFollowsItsKernel) {
  const auto module = read_cubin(assemble_ptx(read_file(kPtx), 90, {"--compile-only"}));
  EXPECT_THAT(module->code(kernel_named(*module, "caller"))->sections,
              ElementsAre(Field(&sass::Section::name, "caller"), Field(&sass::Section::name, "twice")));
  EXPECT_EQ(module->code(kernel_named(*module, "staged"))->sections.size(), 1);
}

TEST_F(Binaries, FatBinaryPrefersACubinThatRunsToPtxHoweverItIsPacked) {
  for (const char* compression : {"none", "speed", "size"}) {
    const std::vector<std::byte> file = fat_binary(compression);
    const FatBinary binary = find_device_code(file).at(0);
    EXPECT_EQ(binary.image_for(70), nullptr);
    EXPECT_EQ(load_image(*binary.image_for(86), 86)->sm_version, 80);
    EXPECT_EQ(load_image(*binary.image_for(90), 90)->sm_version, 90);
    EXPECT_EQ(device_code_at(file.data()).architectures(), binary.architectures());
  }
}

TEST_F(Binaries, FileThatIsCutShortIsRefused) {
  for (const std::vector<std::byte>& file : {fat_binary("size"), assemble_ptx(read_file(kPtx), 90)})
    for (std::size_t length = 4; length < file.size() * 3 / 4; length += 61)
      EXPECT_THROW(find_device_code(std::span(file).first(length)), Error) << length;
}

}  // namespace
}  // namespace lanewise::load
