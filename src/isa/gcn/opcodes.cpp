#include "isa/gcn/opcodes.hpp"

#include <algorithm>
#include <span>

#include "base/scan.hpp"
#include "isa/amd/words.hpp"

namespace lanewise::gcn {
namespace {

using enum Role;

// Scalar and vector instructions share their stems. The first row that matches holds.
constexpr Opcode kAluOpcodes[] = {
    {"add", kAdd, "{0} = {1} + {2}"},
    {"addk", kAdd, "{0} += {1}"},
    {"sub", kAdd, "{0} = {1} - {2}"},
    {"subrev", kAdd, "{0} = {2} - {1}"},
    {"addc add_ci", kAdd, "{0} = {1} + {2} + carry"},
    {"subb sub_ci", kAdd, "{0} = {1} - {2} - borrow"},
    {"subbrev subrev_ci", kAdd, "{0} = {2} - {1} - borrow"},
    {"mul mul_lo", kMultiply, "{0} = {1} * {2}"},
    {"mulk", kMultiply, "{0} *= {1}"},
    {"mul_hi", kMultiply, "{0} = the high word of {1} * {2}"},
    {"fma fmaak fmamk fma_mix*", kMultiplyAdd, "{0} = {1} * {2} + {3}, rounded once"},
    {"fmac", kMultiplyAdd, "{0} += {1} * {2}, rounded once"},
    {"mad madak madmk mad_mix*", kMultiplyAdd, "{0} = {1} * {2} + {3}"},
    {"mac", kMultiplyAdd, "{0} += {1} * {2}"},
    {"dot2 dot4 dot8", kDot, "{0} = dot({1}, {2}) + {3}"},
    {"dot2c dot2acc dot4c dot8c", kDot, "{0} += dot({1}, {2})"},
    {"mfma* wmma*", kMatrix, "matrix {0} = {1} * {2} + {3}"},
    {"smfmac* swmmac*", kMatrix, "matrix {0} += {1} * {2}, the first being sparse as {3} says"},
    {"rcp", kSpecial, "{0} = 1 / {1}, approximately"},
    {"rsq", kSpecial, "{0} = 1 / sqrt({1}), approximately"},
    {"sqrt", kSpecial, "{0} = sqrt({1}), approximately"},
    {"exp", kSpecial, "{0} = exp2({1})"},
    {"log", kSpecial, "{0} = log2({1})"},
    {"sin", kSpecial, "{0} = sin(2 pi * {1})"},
    {"cos", kSpecial, "{0} = cos(2 pi * {1})"},
    {"div_scale", kDivideStep, "{0} = {1}, scaled for the division {3} / {2}"},
    {"div_fmas", kDivideStep, "{0} = {1} * {2} + {3}, undoing a division's scaling"},
    {"div_fixup", kDivideStep, "{0} = the quotient {1}, corrected for special cases of {3} / {2}"},
    {"trig_preop", kDivideStep, "{0} = part {2} of 2 / pi, for reducing the angle {1}"},
    {"cvt_pk* cvt_sr* cvt_scale*", kConvert, "{0} = {1} converted, packed with its neighbour"},
    {"cvt*", kConvert, "{0} = {1} converted"},
    {"cmp* bitcmp*", kCompare, ""},
    {"add3", kOther, "{0} = {1} + {2} + {3}"},
    {"add_lshl", kOther, "{0} = ({1} + {2}) << {3}"},
    {"lshl_add", kOther, "{0} = ({1} << {2}) + {3}"},
    {"lshl1_add lshl2_add lshl3_add lshl4_add", kOther, "{0} = {1} shifted left + {2}"},
    {"lshl_or", kOther, "{0} = ({1} << {2}) | {3}"},
    {"xad", kOther, "{0} = ({1} ^ {2}) + {3}"},
    {"lshl", kOther, "{0} = {1} << {2}"},
    {"lshlrev", kOther, "{0} = {2} << {1}"},
    {"lshr", kOther, "{0} = {1} >> {2}"},
    {"lshrrev", kOther, "{0} = {2} >> {1}"},
    {"ashr", kOther, "{0} = {1} >> {2}, keeping the sign"},
    {"ashrrev", kOther, "{0} = {2} >> {1}, keeping the sign"},
    {"and_saveexec", kOther, "{0} = the active lanes; go on with those in {1}"},
    {"or_saveexec", kOther, "{0} = the active lanes; add those in {1}"},
    {"andn2_saveexec and_not1_saveexec", kOther, "{0} = the active lanes; turn to the others of {1}"},
    {"xor_saveexec xnor_saveexec nand_saveexec nor_saveexec orn1_* orn2_* andn1_* andn2_* and_not0_* and_not1_* "
     "or_not0_* or_not1_*",
     kOther, "{0} = the active lanes, which are then combined with {1}"},
    {"and", kOther, "{0} = {1} & {2}"},
    {"or", kOther, "{0} = {1} | {2}"},
    {"xor", kOther, "{0} = {1} ^ {2}"},
    {"not", kOther, "{0} = ~{1}"},
    {"nand", kOther, "{0} = ~({1} & {2})"},
    {"nor", kOther, "{0} = ~({1} | {2})"},
    {"xnor", kOther, "{0} = ~({1} ^ {2})"},
    {"andn2 and_not1", kOther, "{0} = {1} & ~{2}"},
    {"orn2 or_not1", kOther, "{0} = {1} | ~{2}"},
    {"and_or", kOther, "{0} = ({1} & {2}) | {3}"},
    {"or3", kOther, "{0} = {1} | {2} | {3}"},
    {"xor3", kOther, "{0} = {1} ^ {2} ^ {3}"},
    {"bitop3", kOther, "{0} = a bitwise function of {1}, {2} and {3}"},
    {"min minimum", kOther, "{0} = min({1}, {2})"},
    {"max maximum", kOther, "{0} = max({1}, {2})"},
    {"min3 minimum3", kOther, "{0} = min({1}, {2}, {3})"},
    {"max3 maximum3", kOther, "{0} = max({1}, {2}, {3})"},
    {"med3", kOther, "{0} = the median of {1}, {2} and {3}"},
    {"minmax minimummaximum", kOther, "{0} = max(min({1}, {2}), {3})"},
    {"maxmin maximumminimum", kOther, "{0} = min(max({1}, {2}), {3})"},
    {"abs", kOther, "{0} = |{1}|"},
    {"absdiff", kOther, "{0} = |{1} - {2}|"},
    {"floor", kOther, "{0} = floor({1})"},
    {"ceil", kOther, "{0} = ceil({1})"},
    {"trunc", kOther, "{0} = trunc({1})"},
    {"rndne", kOther, "{0} = rint({1})"},
    {"fract", kOther, "{0} = {1} - floor({1})"},
    {"ldexp", kOther, "{0} = ldexp({1}, {2})"},
    {"frexp_exp", kOther, "{0} = the exponent of {1}"},
    {"frexp_mant", kOther, "{0} = the significand of {1}"},
    {"bfe", kOther, "{0} = a field of the bits of {1}"},
    {"bfi", kOther, "{0} = ({1} & {2}) | (~{1} & {3})"},
    {"bfm", kOther, "{0} = a mask of {1} bits, from bit {2}"},
    {"bfrev brev", kOther, "{0} = {1} with its bits reversed"},
    {"alignbit", kOther, "{0} = {1}:{2} >> {3}"},
    {"alignbyte", kOther, "{0} = {1}:{2} >> 8 * {3}"},
    {"perm", kOther, "{0} = the bytes of {1}:{2} that {3} picks"},
    {"pack*", kOther, "{0} = halves of {1} and {2}, packed"},
    {"bcnt*", kOther, "{0} = a count of the bits of {1}"},
    {"mbcnt*", kOther, "{0} = {2} + the bits of {1} below this lane"},
    {"ffbh flbit clz cls", kOther, "{0} = the count of leading zero or sign bits in {1}"},
    {"ffbl ff0 ff1 ctz", kOther, "{0} = the place of the first such bit in {1}"},
    {"bitset0 bitset1", kOther, "change bit {1} of {0}"},
    {"sext", kOther, "{0} = {1}, its sign extended"},
    {"sad* msad mqsad* qsad*", kOther, "{0} = {3} + the absolute differences of {1} and {2}"},
    {"bitreplicate wqm quadmask sat_pk* lerp mullit cube* screen_partition* interp* prng", kOther,
     "{0} = a graphics function of {1}"},
    {"cndmask", kOther, "{0} = the lane's mask bit ? {2} : {1}"},
    {"cselect", kOther, "{0} = scc ? {1} : {2}"},
    {"cmov cmovk", kMove, "if scc, {0} = {1}"},
    {"mov movk accvgpr*", kMove, "{0} = {1}"},
    {"movrel*", kMove, "{0} = {1}, with registers indexed by m0"},
    {"swap swaprel", kMove, "swap {0} and {1}"},
    {"readfirstlane", kMove, "{0} = {1} of the first active lane"},
    {"readlane", kMove, "{0} = {1} of lane {2}"},
    {"writelane", kMove, "{0} of lane {2} = {1}"},
    {"permlane*", kMove, "{0} = {1} of another lane"},
    {"getpc", kMove, "{0} = the next instruction's address"},
    {"getreg get_* memtime memrealtime", kMove, "{0} = a hardware register or clock"},
    {"branch", kJump, "go to {0}"},
    {"cbranch_scc0", kBranch, "if not scc, go to {0}"},
    {"cbranch_scc1", kBranch, "if scc, go to {0}"},
    {"cbranch_vccz", kBranch, "if vcc holds in no lane, go to {0}"},
    {"cbranch_vccnz", kBranch, "if vcc holds in any lane, go to {0}"},
    {"cbranch_execz", kBranch, "if no lane is active, go to {0}"},
    {"cbranch_execnz", kBranch, "if any lane is active, go to {0}"},
    {"cbranch*", kBranch, "on a debugger's or fork's condition, go to {0}"},
    {"swappc call", kControl, "call {1}, to return to {0}"},
    {"setpc rfe*", kEnd, "return or jump to {0}"},
    {"endpgm*", kEnd, "end the wave"},
    {"barrier*", kWait, "wait for the workgroup"},
    {"wait*", kWait, "wait until no more operations are pending than it says"},
    {"delay_alu", kWait, "tell the scheduler how far back the next instructions' inputs are made"},
    {"clause", kWait, "issue the next memory instructions together"},
    {"nop sleep*", kWait, "do nothing for a while"},
    {"code_end", kWait, "padding"},
    {"inst_prefetch prefetch* buffer_prefetch* set_inst_prefetch* singleuse* version setprio* atc_probe*", kWait,
     "a hint"},
    {"dcache* icache* gl1_inv", kControl, "flush or invalidate a cache"},
    {"sendmsg*", kControl, "send a message to the hardware"},
    {"setreg* denorm_mode round_mode set_gpr_idx* setvskip", kControl, "set a mode"},
    {"trap sethalt setkill illegal", kControl, "stop the wave"},
    {"wakeup* ttracedata* incperflevel decperflevel subvector* clrexcp pipeflush", kControl, "control the hardware"},
};

constexpr Opcode kMemoryOpcodes[] = {
    {"load* read* direct_load param_load sample* gather4* get_* msaa_load bvh*", kLoad, ""},
    {"storexchg* wrxchg*", kAtomic, ""},
    {"store* write*", kStore, ""},
    {"atomic* add* sub* rsub* inc* dec* min* max* and* or* xor* mskor* cmpst* cond* wrap* pk_add* append consume "
     "ordered_count",
     kAtomic, ""},
    {"bpermute*", kCrossLane, "{0} = {2} of the lane that {1} names"},
    {"permute", kCrossLane, "{0} of the lane that {1} names = {2}"},
    {"swizzle", kCrossLane, "{0} = {1} of another lane"},
    {"inv* wb* gl0_inv gl1_inv", kControl, "flush or invalidate a cache"},
    {"gws* nop", kControl, "synchronise through the global data share"},
};

constexpr Opcode kExport = {"exp export", kControl, "export a pixel, position or parameter"};

constexpr std::pair<std::string_view, Family> kPrefixes[] = {
    {"v_", Family::kVector},      {"s_", Family::kScalar},       {"ds_", Family::kLds},
    {"lds_", Family::kLds},       {"global_", Family::kGlobal},  {"flat_", Family::kFlat},
    {"buffer_", Family::kBuffer}, {"tbuffer_", Family::kBuffer}, {"scratch_", Family::kScratch},
    {"image_", Family::kImage}};

bool is_type(std::string_view word) {
  const std::string_view letters = scan::take_while(word, scan::is_lower);
  return scan::is_one_of(letters, "f b i u bf fp iu xf ubyte") && scan::to_number(word);
}

}  // namespace

bool Mnemonic::has_type(std::string_view type) const {
  return std::find(types.begin(), types.end(), type) != types.end();
}

Family family_of(std::string_view mnemonic) {
  if (amd::is_among(mnemonic, kExport.stems)) return Family::kImage;
  for (const auto& [prefix, family] : kPrefixes)
    if (mnemonic.starts_with(prefix)) return family;
  return Family::kNone;
}

Mnemonic decode(std::string_view text) {
  Mnemonic mnemonic{.text = std::string(text), .family = family_of(text)};
  if (!scan::skip_past(text, "_")) {
    mnemonic.opcode = &kExport;
    return mnemonic;
  }
  if (mnemonic.family == Family::kScalar &&
      amd::is_among(text, "load* store* atomic* buffer_load* buffer_store* buffer_atomic* scratch*")) {
    mnemonic.family = Family::kScalarMemory;
    if (!scan::take(text, "buffer_")) scan::take(text, "scratch_");
  }
  const bool is_alu = mnemonic.family == Family::kVector || mnemonic.family == Family::kScalar;
  if (mnemonic.family == Family::kVector) {
    mnemonic.packed = scan::take(text, "pk_");
    if (!scan::take(text, "dual_")) scan::take(text, "s_");
  }
  while (!text.empty()) {
    const std::string_view word = scan::take_until(text, '_');
    if (is_type(word)) {
      mnemonic.types.emplace_back(word);
    } else if (!scan::is_one_of(word, "e32 e64 dpp dpp8 sdwa co nc num legacy dx9 zero clamp iflag")) {
      mnemonic.stem += (mnemonic.stem.empty() ? "" : "_") + std::string(word);
    }
  }
  for (const Opcode& opcode : is_alu ? std::span<const Opcode>(kAluOpcodes) : kMemoryOpcodes) {
    if (!amd::is_among(mnemonic.stem, opcode.stems)) continue;
    mnemonic.opcode = &opcode;
    break;
  }
  return mnemonic;
}

}  // namespace lanewise::gcn
