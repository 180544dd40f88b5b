// The SIMD layer. Highway includes this once for each CPU target, hence the toggled guard.
#if defined(LANEWISE_EXEC_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_EXEC_SIMD_INL
#undef LANEWISE_EXEC_SIMD_INL
#else
#define LANEWISE_EXEC_SIMD_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "exec/op.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
using U32 = Vector<std::uint32_t>;
using I32 = Vector<std::int32_t>;
using U64 = Vector<std::uint64_t>;
using F32 = Vector<float>;
using F64 = Vector<double>;
using Mask = hn::Mask<Tag<std::uint32_t>>;

inline constexpr Tag<std::uint32_t> kWords;
inline constexpr std::uint32_t kPartLanes = hn::MaxLanes(kWords);  // a register is 32 / kPartLanes vectors
inline constexpr LaneMask kPartMask = (LaneMask{1} << kPartLanes) - 1;

template <class T, class V>
HWY_INLINE Vector<T> as(V vector) {
  return hn::BitCast(Tag<T>(), vector);
}
template <class T = std::uint32_t>
HWY_INLINE Vector<T> splat(std::type_identity_t<T> value) {
  return hn::Set(Tag<T>(), value);
}

HWY_INLINE U32 load(const Lanes& lanes, std::uint32_t first) { return hn::Load(kWords, lanes.data() + first); }
HWY_INLINE void store(U32 value, Lanes& lanes, std::uint32_t first) { hn::Store(value, kWords, lanes.data() + first); }

// The part of `lanes` that begins at lane `first`.
HWY_INLINE Mask to_mask(LaneMask lanes, std::uint32_t first) {
  const std::uint64_t bits = lanes >> first;
  return hn::LoadMaskBits(kWords, reinterpret_cast<const std::uint8_t*>(&bits));
}
// Takes a mask of any 32-bit type.
template <class M>
HWY_INLINE LaneMask to_lanes(M mask, std::uint32_t first) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(kWords, hn::RebindMask(kWords, mask), reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<LaneMask>(bits) << first;
}

// Calls `body(first)` for the first lane of each part of a register.
template <class Body>
HWY_INLINE void for_each_part(Body&& body) {
#pragma GCC unroll 4
  for (std::uint32_t first = 0; first < kWarpSize; first += kPartLanes) body(first);
}

// The lanes where `test(first)` gives a true mask.
template <class Test>
HWY_INLINE LaneMask lanes_where(Test&& test) {
  LaneMask lanes = 0;
  for_each_part([&](std::uint32_t first) { lanes |= to_lanes(test(first), first); });
  return lanes;
}

// Sets `lanes` of `to` from `value(first)`.
template <class Value>
HWY_INLINE void assign(Lanes& to, LaneMask lanes, Value&& value) {
  if (HWY_LIKELY(lanes == kAllLanes))
    return for_each_part([&](std::uint32_t first) { store(value(first), to, first); });
  for_each_part([&](std::uint32_t first) {
    store(hn::IfThenElse(to_mask(lanes, first), value(first), load(to, first)), to, first);
  });
}

// A 64-bit value as the registers hold it, and as the CPU computes on it: the even lanes and the odd lanes.
struct Halves {
  U32 low, high;
};
template <class T>
struct Wide {
  Vector<T> even, odd;
};

template <class T>
HWY_INLINE Wide<T> widen(Halves value) {
  return {as<T>(hn::OddEven(hn::DupEven(value.high), value.low)),
          as<T>(hn::OddEven(value.high, hn::DupOdd(value.low)))};
}
template <class V>
HWY_INLINE Halves halves(V even, V odd) {
  const auto swapped = widen<std::uint32_t>({as<std::uint32_t>(even), as<std::uint32_t>(odd)});
  return {swapped.even, swapped.odd};
}

// One vector's worth of an operation's lanes. It looks its operands up before anything is stored, since the
// compiler would otherwise do so again for each part.
template <bool kMasked>
class Part {
 public:
  HWY_INLINE Part(const Op& op, const Warp& warp, LaneMask lanes)
      : from_{&warp.read(op.from[0]), &warp.read(op.from[1]), &warp.read(op.from[2]), &warp.read(op.from[3])},
        to_{&warp.write(op.to[0]), &warp.write(op.to[1])},
        predicates_{warp.read(op.from_predicate[0]), warp.read(op.from_predicate[1]), warp.read(op.from_predicate[2])},
        k_{op.k[0], op.k[1], op.k[2], op.k[3], op.k[4], op.k[5]},
        lanes_(lanes) {}

  HWY_INLINE U32 from(int operand, int at_word = 0) const { return load(from_[operand][at_word], first_); }
  HWY_INLINE Halves from64(int operand) const { return {from(operand), from(operand, 1)}; }
  HWY_INLINE Mask predicate(int operand) const { return to_mask(predicates_[operand], first_); }
  HWY_INLINE std::uint32_t k(int at) const { return k_[at]; }
  HWY_INLINE U32 splat_k(int at) const { return splat(k_[at]); }

  // Takes a vector of any 32-bit type.
  template <class V>
  HWY_INLINE void set(V value, int operand = 0, int at_word = 0) const {
    Lanes& to = to_[operand][at_word];
    const U32 bits = as<std::uint32_t>(value);
    store(kMasked ? hn::IfThenElse(to_mask(lanes_, first_), bits, load(to, first_)) : bits, to, first_);
  }
  HWY_INLINE void set64(Halves value) const {
    set(value.low);
    set(value.high, 0, 1);
  }
  template <class M>
  HWY_INLINE void set_predicate(M mask, int operand = 0) {
    results_[operand] |= to_lanes(mask, first_);
    has_result_[operand] = true;
  }

  template <class Body>
  HWY_INLINE void run(const Op& op, Warp& warp) {
    for_each_part([&](std::uint32_t first) {
      first_ = first;
      Body{}(*this);
    });
    if (has_result_[0]) warp.write(op.to_predicate[0], lanes_, results_[0]);
    if (has_result_[1]) warp.write(op.to_predicate[1], lanes_, results_[1]);
  }

 private:
  std::array<const Lanes*, 4> from_;
  std::array<Lanes*, 2> to_;
  std::array<LaneMask, 3> predicates_;
  std::array<std::uint32_t, 6> k_;
  LaneMask lanes_;
  std::uint32_t first_ = 0;
  std::array<LaneMask, 2> results_{};
  std::array<bool, 2> has_result_{};
};

template <class Body>
HWY_FLATTEN void run_vectorised(const Op& op, Warp& warp, LaneMask lanes) {
  if (HWY_LIKELY(lanes == kAllLanes)) return Part<false>(op, warp, kAllLanes).template run<Body>(op, warp);
  Part<true>(op, warp, lanes).template run<Body>(op, warp);
}

// The handler that runs a captureless `body(auto& part)` on each part. The body reads before it sets, as a
// destination may also be a source.
template <class Body>
Handler vectorised(Body /*body*/) {
  return run_vectorised<Body>;
}

// Defines lanewise::exec::name(), which calls the function of that name that was compiled for this CPU.
#undef LANEWISE_EXPORT
#if HWY_TARGET == HWY_STATIC_TARGET
#define LANEWISE_EXPORT(name)                                                     \
  namespace lanewise::exec {                                                      \
  HWY_EXPORT(name);                                                               \
  decltype(HWY_NAMESPACE::name()) name() { return HWY_DYNAMIC_DISPATCH(name)(); } \
  }
#else
#define LANEWISE_EXPORT(name)
#endif

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
