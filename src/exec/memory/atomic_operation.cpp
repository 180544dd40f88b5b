#include "exec/memory/atomic_operation.hpp"

#include <algorithm>
#include <atomic>

#include "exec/float/scalar.hpp"

namespace lanewise::exec {
namespace {

using Word = std::uint32_t;
using Long = std::uint64_t;

template <class T, T (*kCombine)(T, T)>
void apply_all(const Update* updates, std::size_t count) {
  for (const Update* update = updates; update != updates + count; ++update) {
    T& value = *reinterpret_cast<T*>(update->address);
    value = kCombine(value, static_cast<T>(update->operand));
  }
}

template <class T, T (*kCombine)(T, T)>
void fetch_all(Update* updates, std::size_t count, bool contended) {
  for (Update* update = updates; update != updates + count; ++update) {
    const std::atomic_ref<T> value(*reinterpret_cast<T*>(update->address));
    const auto operand = static_cast<T>(update->operand);
    T old = value.load(std::memory_order_relaxed);
    if (!contended) value.store(kCombine(old, operand), std::memory_order_relaxed);
    while (contended && !value.compare_exchange_weak(old, kCombine(old, operand))) {
    }
    update->operand = old;
  }
}

template <class T>
struct Integer {
  using Signed = std::make_signed_t<T>;
  static T add(T a, T b) { return a + b; }
  static T min(T a, T b) { return std::min(a, b); }
  static T max(T a, T b) { return std::max(a, b); }
  static T signed_min(T a, T b) { return std::min<Signed>(a, b); }
  static T signed_max(T a, T b) { return std::max<Signed>(a, b); }
  static T increment(T a, T limit) { return a >= limit ? 0 : a + 1; }
  static T decrement(T a, T limit) { return a == 0 || a > limit ? limit : a - 1; }
  static T both(T a, T b) { return a & b; }
  static T either(T a, T b) { return a | b; }
  static T differing(T a, T b) { return a ^ b; }
  static T exchange(T /*old*/, T b) { return b; }
};

template <bool kBrain>
struct Pair {
  static constexpr Format kFormat = kBrain ? kBf16 : kF16;
  static Word add(Word a, Word b) { return add_pair(kFormat, a, b); }
  static Word min(Word a, Word b) { return extreme_pair(kFormat, a, b, true); }
  static Word max(Word a, Word b) { return extreme_pair(kFormat, a, b, false); }
};

Word add_flushing(Word a, Word b) { return add_f32(a, b, true); }

struct Row {
  std::string_view name, type;
  AtomicOperation operation;
};

template <class T, T (*kCombine)(T, T)>
constexpr Row row(std::string_view name, std::string_view type) {
  return {name,
          type,
          {sizeof(T), type.find('F') != std::string_view::npos, apply_all<T, kCombine>, fetch_all<T, kCombine>}};
}

// A signed type takes the unsigned row where it has none of its own.
constexpr Row kRows[] = {
    row<Word, Integer<Word>::add>("ADD", "U32"),
    row<Long, Integer<Long>::add>("ADD", "U64"),
    row<Word, Integer<Word>::min>("MIN", "U32"),
    row<Long, Integer<Long>::min>("MIN", "U64"),
    row<Word, Integer<Word>::max>("MAX", "U32"),
    row<Long, Integer<Long>::max>("MAX", "U64"),
    row<Word, Integer<Word>::signed_min>("MIN", "S32"),
    row<Long, Integer<Long>::signed_min>("MIN", "S64"),
    row<Word, Integer<Word>::signed_max>("MAX", "S32"),
    row<Long, Integer<Long>::signed_max>("MAX", "S64"),
    row<Word, Integer<Word>::increment>("INC", "U32"),
    row<Word, Integer<Word>::decrement>("DEC", "U32"),
    row<Word, Integer<Word>::both>("AND", "U32"),
    row<Long, Integer<Long>::both>("AND", "U64"),
    row<Word, Integer<Word>::either>("OR", "U32"),
    row<Long, Integer<Long>::either>("OR", "U64"),
    row<Word, Integer<Word>::differing>("XOR", "U32"),
    row<Long, Integer<Long>::differing>("XOR", "U64"),
    row<Word, Integer<Word>::exchange>("EXCH", "U32"),
    row<Long, Integer<Long>::exchange>("EXCH", "U64"),
    row<Word, add_flushing>("ADD", "F32"),
    row<Long, add_f64>("ADD", "F64"),
    row<Word, Pair<false>::add>("ADD", "F16"),
    row<Word, Pair<false>::min>("MIN", "F16"),
    row<Word, Pair<false>::max>("MAX", "F16"),
    row<Word, Pair<true>::add>("ADD", "BF16"),
    row<Word, Pair<true>::min>("MIN", "BF16"),
    row<Word, Pair<true>::max>("MAX", "BF16"),
};

struct Spelling {
  std::string_view modifier, type;
  std::uint32_t elements = 1;
};
constexpr Spelling kSpellings[] = {
    {"32", "U32"},      {"U32", "U32"},        {"S32", "S32"},       {"64", "U64"},       {"U64", "U64"},
    {"S64", "S64"},     {"F32", "F32"},        {"F32x2", "F32", 2},  {"F32x4", "F32", 4}, {"F64", "F64"},
    {"F16", "F16"},     {"BF16", "BF16"},      {"F16x2", "F16"},     {"F16x4", "F16", 2}, {"F16x8", "F16", 4},
    {"BF16x2", "BF16"}, {"BF16x4", "BF16", 2}, {"BF16x8", "BF16", 4}};

}  // namespace

AtomicForm take_atomic_form(Lowering& in) {
  in.ignore({"FTZ", "RN"});
  const auto* written = std::find_if(std::begin(kSpellings), std::end(kSpellings),
                                     [&](const Spelling& one) { return in.take(one.modifier); });
  const Spelling spelling = written == std::end(kSpellings) ? kSpellings[0] : *written;
  for (const std::string& modifier : in.instruction().modifiers)
    if (const auto found = find_atomic_operation(modifier, spelling.type); found && in.take(modifier))
      return {*found, spelling.elements};
  in.refuse("this atomic operation");
}

std::optional<std::uint32_t> find_atomic_operation(std::string_view name, std::string_view type) {
  const std::string_view unsigned_type = type == "S32" ? "U32" : type == "S64" ? "U64" : type;
  for (const std::string_view wanted : {type, unsigned_type})
    for (std::uint32_t index = 0; index < std::size(kRows); ++index)
      if (kRows[index].type == wanted && kRows[index].name == name) return index;
  return std::nullopt;
}

const AtomicOperation& atomic_operation(std::uint32_t index) { return kRows[index].operation; }

}  // namespace lanewise::exec
