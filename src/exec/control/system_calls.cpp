// The functions that the driver supplies to device code. Arguments begin at R4, and so does the result.
#include "exec/control/system_calls.hpp"

#include <fmt/core.h>

#include <cstring>
#include <optional>

#include "base/error.hpp"
#include "exec/control/device_printf.hpp"
#include "exec/heap.hpp"
#include "exec/memory/address.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

constexpr std::uint64_t kFirstAddress = 0x6f00'0000'0000, kSpacing = 16;
// As the driver's own buffer is bounded too.
constexpr std::size_t kMostOutputPerBlock = 64 << 20;

struct Call {
  const Op& op;
  WarpState& warp;
  std::uint32_t lane;

  std::uint32_t& at(int index) const { return warp.write(word(kFirstRegister, index))[lane]; }
  std::uint64_t pointer(int index) const { return at(index) | std::uint64_t{at(index + 1)} << 32; }
  void give(std::uint64_t value) const {
    at(4) = static_cast<std::uint32_t>(value);
    at(5) = static_cast<std::uint32_t>(value >> 32);
  }

  std::optional<std::uint8_t> byte(std::uint64_t address) const {
    if (const std::byte* found = locate_generic(warp, lane, address, 1)) return static_cast<std::uint8_t>(*found);
    warp.fault(FaultKind::kOutOfBounds, op.instruction, LaneMask{1} << lane, "prints from memory that it may not read");
    return std::nullopt;
  }
  ByteReader reader() const {
    return [this](std::uint64_t address) { return byte(address).value_or(0); };
  }
};

void call_printf(const Call& call) {
  if (call.pointer(4) == 0) return call.give(~std::uint64_t{0});
  std::string& output = call.warp.block->legacy->output;
  const Printed printed = device_printf(call.reader(), call.pointer(4), call.pointer(6));
  if (output.size() < kMostOutputPerBlock) output += printed.text;
  call.give(printed.arguments);
}

void call_assert(const Call& call) {
  const WarpState& warp = call.warp;
  const LaneMask failing = warp.paths.active & warp.read(call.op.guard);
  const auto text = [](const Call& from, int index) { return read_string(from.reader(), from.pointer(index)); };
  for_each_lane(failing, [&](std::uint32_t lane) {
    const Call own{call.op, call.warp, lane};
    const Dim3 block = warp.block->position,
               thread = warp.worker->launch().block.position(warp.index * kWarpSize + lane);
    warp.block->legacy->errors +=
        fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", text(own, 6),
                    own.at(8), text(own, 10), block.x, block.y, block.z, thread.x, thread.y, thread.z, text(own, 4));
  });
  call.warp.fault(FaultKind::kAssertion, call.op.instruction, failing,
                  fmt::format("fails the assertion `{}`", text(call, 4)));
}

Heap& heap_of(const Call& call) { return *call.warp.worker->launch().heap; }

void call_free(const Call& call) {
  if (call.pointer(4) != 0 && !heap_of(call).release(call.pointer(4)))
    call.warp.fault(FaultKind::kTrap, call.op.instruction, LaneMask{1} << call.lane,
                    "frees a pointer that malloc did not give");
}

struct SystemCall {
  std::string_view name;
  void (*run)(const Call&);
};

constexpr SystemCall kSystemCalls[] = {
    {"vprintf", call_printf},
    {"__assertfail", call_assert},
    {"malloc", [](const Call& call) { call.give(heap_of(call).allocate(call.pointer(4), 16)); }},
    {"__cuda_syscall_aligned_malloc",
     [](const Call& call) { call.give(heap_of(call).allocate(call.pointer(4), call.pointer(6))); }},
    {"free", call_free},
};

}  // namespace

std::optional<std::uint64_t> system_call_address(std::string_view name) {
  for (std::size_t at = 0; at < std::size(kSystemCalls); ++at)
    if (kSystemCalls[at].name == name) return kFirstAddress + at * kSpacing;
  return std::nullopt;
}

std::uint64_t missing_function_address(std::size_t index) {
  return kFirstAddress + (std::size(kSystemCalls) + index) * kSpacing;
}

bool make_system_call(std::uint64_t address, const Op& op, WarpState& warp, std::uint32_t lane) {
  const std::uint64_t index = (address - kFirstAddress) / kSpacing;
  const std::span<const std::string> missing = warp.worker->launch().missing_functions;
  if (index >= std::size(kSystemCalls) + missing.size()) return false;
  if (index >= std::size(kSystemCalls))
    throw unsupported("the kernel calls {}, which its module does not define and lanewise does not model",
                      missing[index - std::size(kSystemCalls)]);
  kSystemCalls[index].run({op, warp, lane});
  return true;
}

}  // namespace lanewise::exec
