#include "measure/numerics/outputs.hpp"

#include <cstring>

#include "measure/numerics/float_code.hpp"
#include "measure/numerics/ulps.hpp"

namespace lanewise::measure {
namespace {

using exec::Format;
using Buffer = WrittenMemory::Buffer;

template <class Bits>
Bits read_bits(const std::byte* bytes) {
  Bits bits;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}

// One value that a launch wrote. Words of no known format are read as singles.
template <Format kFormat>
struct Place {
  using Bits = std::conditional_t<kFormat.width == 64, std::uint64_t,
                                  std::conditional_t<kFormat.width == 32, std::uint32_t, std::uint16_t>>;
  static constexpr Format format = kFormat;

  const Buffer& buffer;
  std::uint64_t offset;

  bool differs() const {
    return read_bits<Bits>(buffer.as_built + offset) != read_bits<Bits>(buffer.memory() + offset);
  }
  double in(const std::byte* copy, Format as = kFormat) const { return value_of(as, read_bits<Bits>(copy + offset)); }
};

// Calls `visit(stored word, place)` for each value that either run wrote.
template <class Visit>
void for_each_value(const Plan& plan, const WrittenMemory& memory, Visit visit) {
  memory.for_each_page([&](const Buffer& buffer, std::uint64_t offset, std::uint64_t end) {
    for (; offset + 4 <= end; offset += 4) {
      const std::uint16_t id = buffer.writers[offset / 4] % kUnwatched;
      const StoredWord& word = plan.stored_words[id];
      const int width = word.format ? word.format->width : 32;
      if (width == 32) {
        if (const Place<exec::kF32> place{buffer, offset}; id != 0 || place.differs()) visit(id, place);
      } else if (width == 64) {
        if (!word.is_upper && offset + 8 <= end) visit(id, Place<exec::kF64>{buffer, offset});
      } else {
        for (const std::uint64_t half : {offset, offset + 2})
          word.format == exec::kF16 ? visit(id, Place<exec::kF16>{buffer, half})
                                    : visit(id, Place<exec::kBf16>{buffer, half});
      }
    }
  });
}

// A value may be a float although the code does not show it, and then a small change is no change of an integer.
bool look_like_close_floats(double a, double b) {
  return std::abs(a) > 0x1p-60 && std::abs(a - b) < std::abs(a) * 0x1p-5;
}

void note_difference(Differences& counts, Format format, double built, double other) {
  if (built == other || (std::isnan(built) && std::isnan(other))) return;
  ++counts.differing;
  const bool finite = std::isfinite(built) && std::isfinite(other);
  if (finite && std::abs(built - other) <= 2 * ulp(format, std::min(std::abs(built), std::abs(other)))) return;
  ++counts.far;
  if (!finite)
    ++(std::isnan(built) || std::isfinite(other) ? counts.not_finite_as_built : counts.not_finite_otherwise);
  else if (built == 0 || other == 0)
    ++(built == 0 ? counts.zero_as_built : counts.zero_otherwise);
  else if (std::abs(built - other) >= std::min(std::abs(built), std::abs(other)))
    ++counts.gross;
}

struct BufferTally {
  const Buffer* buffer;
  std::optional<Format> format;
  results::OutputBuffer counts{};
  UlpTally as_built{}, unfused{};
  bool is_followed = true;
};

}  // namespace

Differences& Differences::operator+=(const Differences& other) {
  for (const auto count :
       {&Differences::values, &Differences::differing, &Differences::far, &Differences::not_finite_as_built,
        &Differences::not_finite_otherwise, &Differences::zero_as_built, &Differences::zero_otherwise,
        &Differences::gross, &Differences::integers})
    this->*count += other.*count;
  return *this;
}

std::vector<Differences> compare_outputs(const Plan& plan, const WrittenMemory& memory) {
  std::vector<Differences> all(plan.stored_words.size());
  for_each_value(plan, memory, [&](std::uint16_t id, const auto& place) {
    Differences& counts = all[id];
    ++counts.values;
    if (!place.differs()) return;
    const double built = place.in(place.buffer.as_built), other = place.in(place.buffer.memory());
    if (plan.stored_words[id].format || look_like_close_floats(built, other))
      return note_difference(counts, place.format, built, other);
    ++counts.differing;
    ++counts.far;
    ++counts.integers;
  });
  return all;
}

std::vector<results::OutputBuffer> describe_outputs(
    const Plan& plan, const WrittenMemory& memory, const std::function<std::string(const exec::Allocation&)>& name_of) {
  std::vector<BufferTally> tallies;
  BufferTally* tally = nullptr;
  int last_id = -1;
  for_each_value(plan, memory, [&](std::uint16_t id, const auto& place) {
    const StoredWord& word = plan.stored_words[id];
    if (id != last_id || tally->buffer != &place.buffer) {
      const auto known = std::ranges::find_if(
          tallies, [&](const BufferTally& own) { return own.buffer == &place.buffer && own.format == word.format; });
      tally = known != tallies.end() ? &*known : &tallies.emplace_back(BufferTally{&place.buffer, word.format});
      tally->is_followed &= word.is_followed;
      last_id = id;
    }
    ++tally->counts.values;
    tally->counts.differing += place.differs() ? 1 : 0;
    if (!word.format) return;
    const double built = place.in(place.buffer.as_built), unfused = place.in(place.buffer.memory());
    tally->counts.not_finite += std::isfinite(built) ? 0 : 1;
    tally->counts.not_finite_unfused += std::isfinite(unfused) ? 0 : 1;
    if (place.buffer.writers[place.offset / 4] >= kUnwatched) return;
    const double error = word.is_reduced ? place.in(place.buffer.before) + place.buffer.totals[place.offset / 4] - built
                                         : place.in(place.buffer.errors, error_format(place.format));
    tally->as_built.add(place.format, built, error);
    tally->unfused.add(place.format, unfused, (built - unfused) + error);
  });

  std::vector<results::OutputBuffer> outputs;
  for (BufferTally& own : tallies) {
    if (own.buffer->allocation.kind == exec::MemoryKind::kHeap || (!own.format && own.counts.differing == 0)) continue;
    results::OutputBuffer& output = outputs.emplace_back(std::move(own.counts));
    output.name = name_of(own.buffer->allocation);
    output.precision = own.format ? precision_name(*own.format) : "other";
    if (!own.format || !own.is_followed || plan.uses_tensor_cores || own.as_built.empty()) continue;
    output.error = own.as_built.result();
    output.error_unfused = own.unfused.result();
  }
  return outputs;
}

}  // namespace lanewise::measure
