#include "isa/gcn/metadata.hpp"

#include <algorithm>
#include <utility>

#include "base/scan.hpp"
#include "isa/amd/words.hpp"

namespace lanewise::gcn {
namespace {

using Field = std::optional<std::uint32_t> Metadata::*;

struct Key {
  Field field;
  std::string_view in_yaml;
  std::string_view beside_code;  // in the compiler's comments and directives, and RGA's statistics
};

constexpr Key kKeys[] = {
    {&Metadata::vector_registers, ".vgpr_count", "NumVgprs TotalNumVgprs workitem_vgpr_count"},
    {&Metadata::scalar_registers, ".sgpr_count", "NumSgprs TotalNumSgprs wavefront_sgpr_count"},
    {&Metadata::scratch_bytes, ".private_segment_fixed_size",
     "ScratchSize .amdhsa_private_segment_fixed_size workitem_private_segment_byte_size"},
    {&Metadata::lds_bytes, ".group_segment_fixed_size",
     "LDSByteSize .amdhsa_group_segment_fixed_size workgroup_group_segment_byte_size"},
    {&Metadata::spilled_registers, ".vgpr_spill_count", ""},
    {&Metadata::reserved_vector_registers, "", "NumVGPRsForWavesPerEU .amdhsa_next_free_vgpr"},
    {&Metadata::workgroup_size, ".max_flat_workgroup_size", ""},
    {&Metadata::wave_size, ".wavefront_size", "wave_size"},
    {&Metadata::spans_two_units, ".workgroup_processor_mode", ".amdhsa_workgroup_processor_mode"},
};

std::string architecture_in(std::string_view target) {
  if (!scan::skip_past(target, "gfx")) return {};
  return "gfx" + std::string(scan::take_while(target, [](char c) { return scan::is_word(c) || c == '-'; }));
}

// RGA names a generation: asic(VI), asic(GFX10_3).
std::string architecture_of_asic(std::string_view asic) {
  constexpr std::pair<std::string_view, const char*> kGenerations[] = {
      {"SI", "gfx600"},     {"CI", "gfx700"},       {"VI", "gfx803"},     {"GFX9", "gfx900"},
      {"GFX10", "gfx1010"}, {"GFX10_3", "gfx1030"}, {"GFX11", "gfx1100"}, {"GFX12", "gfx1200"}};
  for (const auto& [name, architecture] : kGenerations)
    if (asic == name) return architecture;
  return architecture_in(asic);
}

// The oldest architecture that has this instruction, as a place in kGuesses.
constexpr const char* kGuesses[] = {"gfx600", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"};

std::size_t oldest_with(const Instruction& instruction) {
  const Mnemonic& mnemonic = *instruction.mnemonic;
  const auto among = [&](std::string_view names) { return amd::is_among(mnemonic.text, names); };
  const auto has_modifier = [&](std::string_view names) {
    return std::any_of(instruction.modifiers.begin(), instruction.modifiers.end(),
                       [&](const std::string& modifier) { return amd::is_among(modifier, names); });
  };
  if (among("s_wait_* s_add_co_* s_barrier_* v_swmmac*") && !among("s_wait_event s_wait_idle")) return 7;
  if (among("s_delay_alu v_dual_* v_wmma* ds_load* ds_store* s_load_b* global_load_b* global_store_b32 "
            "global_store_b64 global_store_b128 s_and_not1*"))
    return 6;
  if (among("s_clause s_inst_prefetch v_add_nc_* v_sub_nc_* v_add_co_ci_* s_and_saveexec_b32 s_waitcnt_*") ||
      (mnemonic.is(Role::kCompare) && !instruction.operands.empty() && instruction.operands[0] == "vcc_lo"))
    return 5;
  const bool new_matrix = mnemonic.is(Role::kMatrix) && mnemonic.types.size() > 1;
  if (new_matrix || among("v_lshl_add_u64 v_mov_b64* v_smfmac*") || has_modifier("sc0 sc1 nt")) return 4;
  if (among("v_mfma* v_accvgpr* v_fmac_f64* v_pk_mov_b32") || (mnemonic.packed && mnemonic.has_type("f32"))) return 3;
  if (mnemonic.packed || among("global_* scratch_* v_add_co_* v_lshl_add_* v_add3_* v_fmac_*")) return 2;
  return among("v_add_i32* v_lshl_b64") || scan::contains(instruction.text, "addr64") ? 0 : 1;
}

}  // namespace

void MetadataReader::read(std::string_view line, Function* current) {
  const auto [name, value] = amd::setting_in(line);
  if (scan::is_one_of(name, ".amdgcn_target amdhsa.target .amd_amdgpu_isa")) architecture_ = architecture_in(value);
  if (name == "asic") architecture_ = architecture_of_asic(value);
  if (name == ".symbol") {
    const std::string_view kernel = value.substr(0, value.size() - (value.ends_with(".kd") ? 3 : 0));
    named_ = &by_name_.emplace(kernel, std::exchange(unnamed_, {}))->second;
  }
  read_location(name, line);

  const std::optional<std::int64_t> number = amd::integer(value == "true" ? "1" : value == "false" ? "0" : value);
  if (!number || *number < 0) return;
  Metadata& entry = name > ".symbol" && named_ ? *named_ : unnamed_;
  for (const Key& key : kKeys) {
    if (!name.empty() && name == key.in_yaml) entry.*key.field = *number;
    if (current && scan::is_one_of(name, key.beside_code)) current->metadata.*key.field = *number;
  }
}

// `.file 1 "folder" "name"` and `.loc 1 12 3` from the compiler; `; /folder/name:12` from llvm-objdump.
void MetadataReader::read_location(std::string_view name, std::string_view line) {
  if (name == ".file" || name == ".loc") {
    scan::skip_past(line, name);
    scan::skip_blanks(line);
    const std::optional<std::uint64_t> file = scan::take_number(line);
    if (!file) return;
    scan::skip_blanks(line);
    if (name == ".loc") {
      source_ = {files_[*file], static_cast<int>(scan::take_number(line).value_or(0))};
      return;
    }
    std::string& path = files_[*file];
    for (path.clear(); scan::take(line, '"'); scan::skip_blanks(line)) {
      const std::string_view part = scan::take_until(line, '"');
      if (part.starts_with('/')) path.clear();
      if (!path.empty()) path += '/';
      path += part;
    }
  } else if (const std::size_t colon = line.rfind(':');
             colon != line.npos && (line.starts_with("; /") || line.starts_with("; ./"))) {
    if (const std::optional<std::uint64_t> number = scan::to_number(line.substr(colon + 1)))
      source_ = {std::string(line.substr(2, colon - 2)), static_cast<int>(*number)};
  }
}

void MetadataReader::complete(std::span<Function> functions) const {
  std::optional<std::size_t> guess;
  std::map<std::string_view, std::size_t> namesakes;
  for (Function& function : functions) {
    // Listings for several architectures repeat their names, in the same order as their metadata.
    const std::size_t earlier = namesakes[function.name]++;
    if (earlier < by_name_.count(function.name)) {
      const Metadata& said = std::next(by_name_.lower_bound(function.name), earlier)->second;
      for (const Key& key : kKeys)
        if (said.*key.field) function.metadata.*key.field = said.*key.field;
    }
    if (function.architecture.empty()) function.architecture = architecture_;
    function.architecture_stated = !function.architecture.empty();
    if (function.architecture_stated) continue;
    for (const Instruction& instruction : function.instructions) {
      const std::size_t oldest = oldest_with(instruction);
      if (oldest != 1 && (oldest != 0 || !guess)) guess = std::max(guess.value_or(0), oldest);
    }
  }
  for (Function& function : functions)
    if (!function.architecture_stated) function.architecture = kGuesses[guess.value_or(1)];
}

}  // namespace lanewise::gcn
