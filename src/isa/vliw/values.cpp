#include "isa/vliw/values.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <map>

#include "base/scan.hpp"
#include "isa/amd/words.hpp"

namespace lanewise::vliw {
namespace {

char lower_case(char letter) { return scan::is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter; }

bool reads_integers(const Instruction& instruction) {
  const std::string& mnemonic = instruction.mnemonic;
  return instruction.is(Role::kInteger) || instruction.is(Role::kIntegerMultiply) || instruction.is(Role::kLds) ||
         mnemonic.ends_with("INT_TO_FLT") || mnemonic.ends_with("_TO_F");
}

// (0x3F800000, 1.0f).x, 0x8, 480, 1.0f or 0.5
std::optional<std::uint32_t> literal_bits(std::string_view text) {
  if (scan::take(text, '(')) text = text.substr(0, text.find_first_of(",)"));
  if (const std::optional<std::int64_t> whole = amd::integer(text)) return static_cast<std::uint32_t>(*whole);
  float real = 0;
  if (!scan::is_digit(scan::peek(text)) ||
      std::from_chars(text.data(), text.data() + text.size(), real).ec != std::errc())
    return std::nullopt;
  return std::bit_cast<std::uint32_t>(real);
}

std::string literal_text(std::uint32_t bits, const Instruction& reader) {
  const auto real = std::bit_cast<float>(bits);
  const auto whole = static_cast<std::int32_t>(bits);
  constexpr std::int32_t kSmall = 1 << 23;  // as floats, these are denormals and NaNs
  if (whole > -kSmall && whole < kSmall) return std::to_string(whole);
  if (reads_integers(reader) || reader.mnemonic.ends_with("_64")) return fmt::format("{:#x}", bits);
  return fmt::format("{}", real);
}

class ValueResolver {
 public:
  explicit ValueResolver(const Program& program) : program_(program), values_(program.instructions.size()) {}

  std::vector<Values> resolve() && {
    for (std::size_t at = 0; at < values_.size(); ++at) {
      const Instruction& instruction = program_.instructions[at];
      if (instruction.kind != Kind::kAlu || instruction.starts_group) retire_group();
      if (instruction.is(Role::kAluClause)) read_windows(instruction);
      if (instruction.kind == Kind::kFetch) forget_fetched(instruction);
      if (instruction.kind == Kind::kAlu) resolve_slot(at);
    }
    return std::move(values_);
  }

 private:
  struct Window {
    std::uint64_t buffer = 0, first = 0;
  };

  void resolve_slot(std::size_t at) {
    const Instruction& instruction = program_.instructions[at];
    if (instruction.starts_group) {
      previous_number_ = number_;
      number_ = instruction.number.value_or(number_ ? *number_ + 1 : 0);
    }
    Values& values = values_[at];
    values.group = std::to_string(number_.value_or(0));
    const bool keeps = has_destination(instruction) && !instruction.masked;
    values.result = keeps ? instruction.operands[0] : fmt::format("[{}.{}]", values.group, instruction.slot);
    for (std::size_t index = has_destination(instruction); index < instruction.operands.size(); ++index)
      values.sources.push_back(source_of(instruction.operands[index], instruction));
    group_.push_back(at);
  }

  // A group's slots all read before any of them writes.
  void retire_group() {
    for (const std::size_t at : group_) writers_[values_[at].result] = at;
    previous_group_ = std::move(group_);
    group_.clear();
  }

  void forget_fetched(const Instruction& fetch) {
    if (fetch.operands.empty()) return;
    const std::string name = fetch.operands[0].substr(0, fetch.operands[0].find('.')) + '.';
    for (const char channel : std::string_view("xyzwXYZW")) writers_.erase(name + channel);
  }

  // KCACHE0(CB1:16-31) or KC0[CB1:16-48]
  void read_windows(const Instruction& clause) {
    windows_ = {};
    for (std::string_view word : clause.operands) {
      if (!scan::take(word, "KCACHE") && !scan::take(word, "KC")) continue;
      const std::optional<std::uint64_t> index = scan::take_number(word);
      if (!index || *index >= windows_.size() || !scan::skip_past(word, "CB")) continue;
      const std::uint64_t buffer = scan::take_number(word).value_or(0);
      scan::take(word, ':');
      windows_[*index] = Window{buffer, scan::take_number(word).value_or(0)};
    }
  }

  Source source_of(std::string_view text, const Instruction& reader) const {
    Source source{.negated = scan::take(text, '-'), .absolute = scan::take(text, '|')};
    if (source.absolute) text = text.substr(0, text.find('|'));
    source.name = text;
    if ((source.bits = literal_bits(text))) {
      source.name = literal_text(*source.bits, reader);
    } else if (text.starts_with("PV") || text.starts_with("PS")) {
      forward(text, source);
    } else if (scan::take(text, "KC")) {
      source.name = constant_name(text).value_or(source.name);
    } else if (text.starts_with('C')) {
      source.name = "constant " + source.name.substr(1);
    } else if (const auto writer = writers_.find(source.name); writer != writers_.end()) {
      source.producer = writer->second;
    }
    return source;
  }

  void forward(std::string_view text, Source& source) const {
    const char slot = text[1] == 'S' ? 't' : lower_case(text.back());
    text.remove_prefix(2);
    scan::take(text, '(');
    std::optional<std::uint64_t> group = scan::take_number(text);
    // Some tools print PV0 whichever group came before.
    if (group.value_or(0) == 0) group = previous_number_;
    source.name = group ? fmt::format("[{}.{}]", *group, slot) : fmt::format("[previous.{}]", slot);
    if (group != previous_number_) return;
    for (const std::size_t at : previous_group_) {
      if (program_.instructions[at].slot != slot) continue;
      source.name = values_[at].result;
      source.producer = at;
    }
  }

  // From "0[2].y".
  std::optional<std::string> constant_name(std::string_view text) const {
    const std::optional<std::uint64_t> index = scan::take_number(text);
    const std::optional<std::uint64_t> entry = scan::take(text, '[') ? scan::take_number(text) : std::nullopt;
    if (!index || !entry || !scan::take(text, "].")) return std::nullopt;
    const char channel = lower_case(scan::peek(text));
    if (*index >= windows_.size() || !windows_[*index])
      return fmt::format("constants{}[{}].{}", *index, *entry, channel);
    const auto [buffer, first] = *windows_[*index];
    if (!program_.from_llvm || buffer != 0) return fmt::format("cb{}[{}].{}", buffer, first + *entry, channel);
    // LLVM puts three sizes of the launch ahead of the kernel's arguments.
    constexpr std::string_view kSizes[] = {"group count", "global size", "local size"};
    const std::uint64_t word = 4 * (first + *entry) + std::string_view("xyzw").find(channel);
    if (word < 9) return fmt::format("({} {})", kSizes[word / 3], "xyz"[word % 3]);
    return fmt::format("(argument at byte {})", 4 * (word - 9));
  }

  const Program& program_;
  std::vector<Values> values_;
  std::map<std::string, std::size_t> writers_;
  std::vector<std::size_t> group_, previous_group_;
  std::optional<std::uint64_t> number_, previous_number_;
  std::array<std::optional<Window>, 4> windows_;
};

}  // namespace

bool has_destination(const Instruction& instruction) {
  return !instruction.operands.empty() &&
         (!instruction.is(Role::kLds) || instruction.masked || instruction.mnemonic.ends_with("_RET"));
}

std::vector<Values> resolve_values(const Program& program) { return ValueResolver(program).resolve(); }

}  // namespace lanewise::vliw
