#include <gmock/gmock.h>

#include <cstring>

#include "exec/control/device_printf.hpp"
#include "exec/heap.hpp"
#include "exec/memory.hpp"

namespace lanewise::exec {
namespace {

TEST(Memory, AllocationsAreAlignedApartAndBounded) {
  Memory memory(8 << 20);
  const auto small = reinterpret_cast<std::uint64_t>(memory.allocate(1000, MemoryKind::kDevice));
  const auto next = reinterpret_cast<std::uint64_t>(memory.allocate(1, MemoryKind::kDevice));
  const auto large = reinterpret_cast<std::uint64_t>(memory.allocate(5 << 20, MemoryKind::kDevice));
  EXPECT_EQ((small | next) % 512, 0);
  EXPECT_EQ(large % (2 << 20), 0);
  EXPECT_GE(next, small + 1000 + Memory::kSlack);
  EXPECT_TRUE(memory.containing(small + 999));
  EXPECT_FALSE(memory.containing(small + 1000));
  EXPECT_EQ(memory.allocate(4 << 20, MemoryKind::kDevice), nullptr);
}

TEST(Memory, AddressesCountTheSameWhereverTheArenaLies) {
  const auto counted = [](Memory& memory) {
    const auto address = reinterpret_cast<std::uint64_t>(memory.allocate(1000, MemoryKind::kDevice));
    return address + memory.skew_at(address);
  };
  Memory first(1 << 20), second(1 << 20);
  EXPECT_EQ(counted(first), counted(second));
}

TEST(Memory, FreedMemoryIsInvalidAndItsNeighboursKeepTheirBytes) {
  Memory memory(1 << 20);
  std::vector<char*> pieces(9);
  for (char*& piece : pieces)
    piece = static_cast<char*>(std::memset(memory.allocate(700, MemoryKind::kDevice), 1, 700));
  EXPECT_TRUE(memory.release(pieces[4]));
  EXPECT_FALSE(memory.release(pieces[4]));
  EXPECT_FALSE(memory.containing(reinterpret_cast<std::uint64_t>(pieces[4])));
  EXPECT_THAT(std::string(pieces[4], 700), testing::Each(0));
  EXPECT_THAT(std::string(pieces[3], 700) + std::string(pieces[5], 700), testing::Each(1));
}

TEST(Heap, RunsOutAndGivesFreedRoomAgain) {
  Heap heap(4096, 256);
  const std::uint64_t first = heap.allocate(100, 16), second = heap.allocate(100, 16);
  EXPECT_EQ(second, first + 112);
  EXPECT_EQ(heap.allocate(100, 16), 0);
  EXPECT_FALSE(heap.release(first + 16));
  EXPECT_TRUE(heap.release(first));
  EXPECT_EQ(heap.allocate(100, 16), first);
}

TEST(DevicePrintf, TakesEachArgumentAtItsAlignment) {
  const struct {
    int small = -3;
    double real = 2.5;
    int width = 4, value = 0xab;
    long long large = 1LL << 40;
    const char* text = "%s";
  } arguments;
  const ByteReader read = [](std::uint64_t address) { return *reinterpret_cast<const std::uint8_t*>(address); };
  const Printed printed = device_printf(read, reinterpret_cast<std::uint64_t>("%d %.2f %0*x %lld %s 100%% %n"),
                                        reinterpret_cast<std::uint64_t>(&arguments));
  EXPECT_EQ(printed.text, "-3 2.50 00ab 1099511627776 %s 100% %n");
  EXPECT_EQ(printed.arguments, 6);
}

}  // namespace
}  // namespace lanewise::exec
