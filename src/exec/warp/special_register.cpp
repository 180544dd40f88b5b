// The special registers: where a thread is, and what time it is.
#include "base/scan.hpp"
#include "exec/block.hpp"
#include "exec/families.hpp"
#include "exec/program_builder.hpp"
#include "exec/worker.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/warp/special_register.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

// `Value` gives the same 64 bits to every lane; k[0] says how many words to keep, and k[1] how far to shift.
template <class Value>
Handler of_warp(Value /*value*/) {
  return [](const Op& op, Warp& warp, LaneMask lanes) {
    const std::uint64_t value = std::uint64_t{Value{}(state(warp))} >> op.k[1];
    assign(warp.write(op.to[0]), lanes,
           [&](std::uint32_t) HWY_ATTR { return splat(static_cast<std::uint32_t>(value)); });
    if (op.k[0] == 2)
      assign(warp.write(word(op.to[0], 1)), lanes, [&](std::uint32_t) HWY_ATTR { return splat(value >> 32); });
  };
}

template <class Value>
Handler of_lane(Value /*value*/) {
  return [](const Op& op, Warp& warp, LaneMask lanes) {
    assign(warp.write(op.to[0]), lanes, [&](std::uint32_t at) HWY_ATTR { return Value{}(state(warp), at); });
  };
}

template <std::uint32_t kAxis>
Handler thread_index() {
  return of_lane([](const WarpState& warp, std::uint32_t at)
                     HWY_ATTR { return load(warp.worker->grid().thread_index(warp.index, kAxis), at); });
}

// The lanes from this one plus kFrom upward, inverted if kBelow.
template <std::uint32_t kFrom, bool kBelow>
Handler lanes_mask() {
  return of_lane([](const WarpState&, std::uint32_t at)
                     HWY_ATTR { return (splat(~0U << kFrom) << hn::Iota(kWords, at)) ^ splat(kBelow ? ~0U : 0U); });
}

// Clocks follow the warp's own work, at the pace of dependent arithmetic, so that they are the same in every run.
std::uint64_t cycles(WarpState& warp) { return 4 * warp.executed + ++warp.clock_reads; }

Handler special_register(std::string_view name) {
  using State = WarpState&;
  if (name == "SR_TID.X") return thread_index<0>();
  if (name == "SR_TID.Y") return thread_index<1>();
  if (name == "SR_TID.Z") return thread_index<2>();
  if (name == "SR_CTAID.X") return of_warp([](State warp) { return warp.block->position.x; });
  if (name == "SR_CTAID.Y") return of_warp([](State warp) { return warp.block->position.y; });
  if (name == "SR_CTAID.Z") return of_warp([](State warp) { return warp.block->position.z; });
  if (name == "SR_LANEID") return of_lane([](State, std::uint32_t at) HWY_ATTR { return hn::Iota(kWords, at); });
  if (name == "SR_EQMASK")
    return of_lane([](State, std::uint32_t at) HWY_ATTR { return splat(1) << hn::Iota(kWords, at); });
  if (name == "SR_LTMASK") return lanes_mask<0, true>();
  if (name == "SR_LEMASK") return lanes_mask<1, true>();
  if (name == "SR_GTMASK") return lanes_mask<1, false>();
  if (name == "SR_GEMASK") return lanes_mask<0, false>();
  if (name == "SR_CgaCtaId") return of_warp([](State warp) { return warp.block->rank; });
  if (name == "SR_SWINHI") return of_warp([](State) { return kSharedWindow; });
  if (name == "SR_SMEMSZ") return of_warp([](State warp) { return (warp.shared.size() + 127) / 128 * 128; });
  if (name == "SR_LMEMHIOFF") return of_warp([](State warp) { return kStackTop - 4 * warp.stack_rows; });
  if (name == "SR_VIRTCFG") return of_warp([](State) { return 64U << 8 | kWarpSize; });
  if (name == "SR_VIRTID") return of_warp([](State warp) { return warp.index << 8; });
  if (name == "SR_VIRTUALSMID")
    return of_warp([](State warp) { return warp.block->index % warp.worker->launch().sm_count; });
  if (scan::is_one_of(name, "SR_CLOCKLO SR_CLOCKHI")) return of_warp([](State warp) { return cycles(warp); });
  if (scan::is_one_of(name, "SR_GLOBALTIMERLO SR_GLOBALTIMERHI"))
    return of_warp([](State warp) { return cycles(warp) / 2; });
  // SR_CgaSize picks one of several copies of a launch's constants, and there is only one here.
  if (scan::is_one_of(name, "SRZ SR_CgaSize")) return of_warp([](State) { return 0U; });
  return nullptr;
}

template <bool kWide, bool kUniform>
void lower_read(Lowering& in) {
  const int words = kWide && !in.take("32") ? 2 : 1;
  const Slot to = in.target(words);
  const std::string& name = in.next().name;
  const Handler handler = special_register(name);
  if (handler == nullptr) in.refuse("the special register " + name);
  if (name == "SR_SMEMSZ") in.builder().program.reads_shared_size = true;
  const bool upper = name == "SR_CLOCKHI" || name == "SR_GLOBALTIMERHI";
  in.emit({.run = handler,
           .to = {to},
           .k = {static_cast<std::uint32_t>(words), upper ? 32U : 0U},
           .flags = kUniform ? Op::kUniform : 0});
}

}  // namespace

Rules special_register_rules() {
  static constexpr Rule kRules[] = {{"S2R", lower_read<false, false>},
                                    {"S2UR", lower_read<false, true>},
                                    {"CS2R", lower_read<true, false>},
                                    {"CS2UR", lower_read<true, true>}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(special_register_rules)
