// Loads from the constant banks.
#include <algorithm>
#include <bit>
#include <cstring>

#include "exec/families.hpp"
#include "exec/memory/address.hpp"
#include "exec/program_builder.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

enum ConstantField { kByteOffset, kBank, kSection, kBytes };

void load_indexed(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  const std::span<const std::byte> bank = warp.worker->launch().banks[op.k[kSection]][op.k[kBank]];
  const std::uint32_t bytes = op.k[kBytes], origin = warp.read(op.from[1])[0] + op.k[kByteOffset];
  const Lanes& base = warp.read(op.from[0]);
  Lanes addresses;
  std::uint32_t spread = 0;
  const std::uint32_t first = base[std::countr_zero(lanes)] + origin;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) spread |= (addresses[lane] = base[lane] + origin) ^ first;

  // Past the end of a bank, the card gives zeros.
  const auto fetch = [&](std::uint32_t address, std::uint32_t index) {
    std::uint32_t value = 0;
    if (std::uint64_t{address} + bytes > bank.size()) return value;
    bytes >= 4 ? std::memcpy(&value, &bank[address + 4 * index], 4) : std::memcpy(&value, &bank[address], bytes);
    return value;
  };
  for (std::uint32_t index = 0; index * 4 < bytes; ++index) {
    Lanes& to = warp.write(word(op.to[0], static_cast<int>(index)));
    if (spread == 0 && lanes == kAllLanes)
      to.fill(fetch(first, index));
    else
      for_each_lane(lanes, [&](std::uint32_t lane) { to[lane] = fetch(addresses[lane], index); });
  }

  if ((warp.events & BlockObserver::kConstantAccesses) == 0) return;
  Access access{op.instruction, warp.index, Space::kConstant, AccessKind::kLoad, bytes, lanes, 0, &addresses};
  for (LaneMask left = lanes; left != 0; ++access.wavefronts) {
    const std::uint32_t address = addresses[std::countr_zero(left)];
    for_each_lane(left, [&](std::uint32_t lane) { left ^= LaneMask{addresses[lane] == address} << lane; });
  }
  warp.block->notify(BlockObserver::kConstantAccesses, [&](BlockObserver& observer) { observer.accessed(access); });
}

void lower_ldc(Lowering& in) {
  const Width width = take_width(in);
  const Slot to = in.target(width.words());
  const sass::Operand& source = in.next();
  if (source.kind != sass::OperandKind::kConstant || source.symbolic) in.refuse("this kind of address");
  if (source.index < 0 || source.index >= kConstantBanks) in.refuse("this constant bank");
  if (source.base == sass::kZeroRegister && source.uniform_base == sass::kZeroRegister && width.bytes >= 4)
    return in.move(to, in.bits(source, width.words()), width.words());
  in.emit({.run = load_indexed,
           .to = {to},
           .from = {in.bits({.kind = sass::OperandKind::kRegister, .index = source.base}),
                    in.bits({.kind = sass::OperandKind::kUniformRegister, .index = source.uniform_base})},
           .k = {static_cast<std::uint32_t>(source.integer), static_cast<std::uint32_t>(source.index),
                 in.builder().program.section_of(in.index()), width.bytes}});
  if (width.is_signed) in.emit(sign_extension(to, width.bytes));
}

}  // namespace

Rules constant_rules() {
  static constexpr Rule kRules[] = {{"LDC", lower_ldc}};
  return kRules;
}

}  // namespace lanewise::exec
