#include "isa/gcn/memory.hpp"

#include <map>

#include "base/scan.hpp"
#include "isa/amd/words.hpp"
#include "isa/gcn/line.hpp"

namespace lanewise::gcn {
namespace {

using amd::Space;

bool is_paired(const Mnemonic& mnemonic) {
  return mnemonic.family == Family::kLds &&
         amd::is_among(mnemonic.stem, "read2* write2* wrxchg2* load_2addr* store_2addr* storexchg_2addr*");
}

std::uint32_t bytes_of(const Instruction& instruction) {
  const Mnemonic& mnemonic = *instruction.mnemonic;
  std::string_view stem = mnemonic.stem;
  if (mnemonic.family == Family::kImage) {
    const std::optional<RegisterRange> data = register_range(data_operand(instruction));
    return data ? 4 * (data->last - data->first + 1) : 4;
  }
  if (scan::contains(stem, "format"))
    return stem.substr(stem.rfind('_') + 1).size() * (scan::contains(stem, "d16") ? 2 : 4);
  if (scan::contains(stem, "byte")) return 1;
  if (scan::contains(stem, "short")) return 2;
  if (scan::skip_past(stem, "dwordx") || scan::skip_past(stem, "_x")) return 4 * scan::take_number(stem).value_or(1);
  if (mnemonic.types.empty() || scan::contains(stem, "pk_")) return 4;
  std::string_view type = mnemonic.types[0];
  scan::take_while(type, scan::is_lower);
  return scan::to_number(type).value_or(32) / 8 * (is_paired(mnemonic) ? 2 : 1);
}

std::int64_t constant_offset(const Instruction& instruction) {
  for (std::string_view modifier : instruction.modifiers)
    if (scan::take(modifier, "offset:")) return amd::integer(modifier).value_or(0);
  return 0;
}

// Before scratch_load, scratch memory was a buffer. A kernel moves its descriptor to the wave's own part, with
// `s_add_u32 s0, s0, s9` and `s_addc_u32 s1, s1, 0`; the functions that it calls find it in s[0:3].
std::string scratch_descriptor(const Function& function) {
  if (function.metadata.scratch_bytes == 0) return {};
  std::optional<std::uint32_t> moved;
  for (const Instruction& instruction : function.instructions) {
    const std::vector<std::string>& operands = instruction.operands;
    if (instruction.is_target || instruction.mnemonic->family == Family::kBuffer) break;
    if (operands.size() != 3 || operands[0] != operands[1]) continue;
    const std::optional<RegisterRange> sum = register_range(operands[0]);
    if (!sum) continue;
    if (instruction.mnemonic->text == "s_add_u32" && register_range(operands[2]) && sum->first % 4 == 0)
      moved = sum->first;
    if (instruction.mnemonic->text == "s_addc_u32" && operands[2] == "0" && moved == sum->first - 1)
      return "s[" + std::to_string(*moved) + ':' + std::to_string(*moved + 3) + ']';
  }
  return function.instructions.back().mnemonic->stem == "setpc" ? "s[0:3]" : "";
}

Space space_of(const Instruction& instruction, const std::string& scratch) {
  switch (instruction.mnemonic->family) {
    case Family::kScalarMemory: return Space::kConstant;
    case Family::kLds: return Space::kLds;
    case Family::kScratch: return Space::kScratch;
    case Family::kImage: return Space::kTexture;
    case Family::kBuffer:
      return instruction.spills || (instruction.operands.size() > 2 && instruction.operands[2] == scratch)
                 ? Space::kScratch
                 : Space::kGlobal;
    default: return Space::kGlobal;
  }
}

// Tells apart the values that a register holds in turn.
class RegisterVersions {
 public:
  void start_block() { ++block_; }

  void write(const std::string& operand) {
    if (const std::optional<RegisterRange> range = register_range(operand))
      for (std::uint32_t index = range->first; index <= range->last; ++index)
        versions_[{range->file, index}] = ++writes_;
  }

  std::string name_of(const std::vector<std::string>& operands) {
    std::string name = std::to_string(block_);
    for (const std::string& operand : operands) {
      name += ' ' + operand;
      if (const std::optional<RegisterRange> range = register_range(operand))
        for (std::uint32_t index = range->first; index <= range->last; ++index)
          name += '.' + std::to_string(versions_[{range->file, index}]);
    }
    return name;
  }

 private:
  std::map<std::pair<char, std::uint32_t>, std::size_t> versions_;
  std::size_t block_ = 0, writes_ = 0;
};

bool has_data_first(const Instruction& instruction) {
  const Mnemonic& mnemonic = *instruction.mnemonic;
  const bool returns =
      mnemonic.is(Role::kAtomic) && (scan::contains(mnemonic.stem, "rtn") ||
                                     instruction.operands.size() == (mnemonic.family == Family::kFlat ? 3 : 4));
  return mnemonic.is(Role::kLoad) || returns || mnemonic.family == Family::kBuffer ||
         mnemonic.family == Family::kImage || mnemonic.family == Family::kScalarMemory;
}

}  // namespace

std::string data_operand(const Instruction& instruction) {
  const std::size_t index = has_data_first(instruction) ? 0 : 1;
  if (index >= instruction.operands.size()) return "?";
  const bool two = index == 1 && is_paired(*instruction.mnemonic) && instruction.operands.size() > 2;
  return instruction.operands[index] + (two ? " and " + instruction.operands[2] : "");
}

std::vector<std::string> address_operands(const Instruction& instruction) {
  const Mnemonic& mnemonic = *instruction.mnemonic;
  const bool all_but_first =
      mnemonic.is(Role::kLoad) || mnemonic.family == Family::kBuffer || mnemonic.family == Family::kScalarMemory;
  const std::size_t first = has_data_first(instruction) ? 1 : 0;
  std::vector<std::string> parts;
  for (std::size_t index = first; index < instruction.operands.size(); ++index) {
    const std::string& operand = instruction.operands[index];
    const bool is_data = index > first && !all_but_first && !operand.starts_with('s');
    if (!is_data && !scan::is_one_of(operand, "off null 0 0x0")) parts.push_back(operand);
  }
  return parts;
}

std::vector<std::optional<amd::Access>> find_accesses(const Function& function) {
  const std::string scratch = scratch_descriptor(function);
  RegisterVersions versions;
  std::vector<std::optional<amd::Access>> accesses;
  for (const Instruction& instruction : function.instructions) {
    const Mnemonic& mnemonic = *instruction.mnemonic;
    std::optional<amd::Access>& access = accesses.emplace_back();
    if (instruction.is_target) versions.start_block();
    if (mnemonic.is(Role::kLoad) || mnemonic.is(Role::kStore) || mnemonic.is(Role::kAtomic)) {
      const amd::Direction direction = mnemonic.is(Role::kLoad)    ? amd::Direction::kLoad
                                       : mnemonic.is(Role::kStore) ? amd::Direction::kStore
                                                                   : amd::Direction::kAtomic;
      access = {space_of(instruction, scratch), direction, bytes_of(instruction), "", constant_offset(instruction)};
      // Volatile accesses, which must stay apart, carry cache modifiers.
      const bool plain =
          instruction.modifiers.size() == (access->offset != 0 ? 1U : 0U) || mnemonic.family == Family::kBuffer;
      if (access->space == Space::kGlobal && plain) access->base = versions.name_of(address_operands(instruction));
    }
    if (instruction.operands.empty() || mnemonic.is(Role::kStore)) continue;
    if (mnemonic.is(Role::kBranch) || scan::contains(mnemonic.stem, "exec") ||
        instruction.operands[0].starts_with("exec"))
      versions.start_block();
    versions.write(instruction.operands[0]);
    for (const Operation& second : instruction.dual)
      if (!second.operands.empty()) versions.write(second.operands[0]);
  }
  return accesses;
}

}  // namespace lanewise::gcn
