#include "isa/vliw/opcodes.hpp"

#include <span>

#include "base/scan.hpp"
#include "isa/amd/words.hpp"

namespace lanewise::vliw {
namespace {

using enum Role;

constexpr Opcode kAluOpcodes[] = {
    {"ADD ADD_64", kAdd, "{1} + {2}"},
    {"ADD_PREV", kAdd, "{1} + the neighbouring slot's result"},
    {"MUL MUL_64", kMultiply, "{1} * {2}"},
    {"MUL_PREV MUL_IEEE_PREV", kMultiply, "{1} * the neighbouring slot's result"},
    {"MULADD MULADD_64", kMultiplyAdd, "{1} * {2} + {3}"},
    {"FMA FMA_64", kMultiplyAdd, "{1} * {2} + {3}, rounded once"},
    {"MULADD_PREV MULADD_IEEE_PREV", kMultiplyAdd, "{1} * {2} + the neighbouring slot's result"},
    {"DOT4 DOT", kDot, "the sum over the slots of {1} * {2}"},
    {"MAX MAX_64", kFloat, "max({1}, {2})"},
    {"MIN MIN_64", kFloat, "min({1}, {2})"},
    {"MAX4", kFloat, "the largest {1} of the four slots"},
    {"SETE SETE_64 PRED_SETE PREDE PRED_SETE_64 PRED_SETE_PUSH", kFloat, "{1} == {2}"},
    {"SETNE SETNE_64 PRED_SETNE PREDNE PRED_SETNE_PUSH", kFloat, "{1} != {2}"},
    {"SETGT SETGT_64 PRED_SETGT PREDGT PRED_SETGT_64 PRED_SETGT_PUSH", kFloat, "{1} > {2}"},
    {"SETGE SETGE_64 PRED_SETGE PREDGE PRED_SETGE_64 PRED_SETGE_PUSH", kFloat, "{1} >= {2}"},
    {"CNDE", kFloat, "{1} == 0 ? {2} : {3}"},
    {"CNDNE_64", kFloat, "{1} != 0 ? {2} : {3}"},
    {"CNDGT", kFloat, "{1} > 0 ? {2} : {3}"},
    {"CNDGE", kFloat, "{1} >= 0 ? {2} : {3}"},
    {"FRACT FRACT_64", kFloat, "{1} - floor({1})"},
    {"TRUNC", kFloat, "trunc({1})"},
    {"CEIL", kFloat, "ceil({1})"},
    {"FLOOR", kFloat, "floor({1})"},
    {"RNDNE", kFloat, "rint({1})"},
    {"LDEXP LDEXP_64", kFloat, "ldexp({1}, {2})"},
    {"FREXP_64", kFloat, "frexp({1})"},
    {"CUBE", kFloat, "cube-map coordinates of {1} and {2}"},
    {"INTERP*", kFloat, "an interpolated attribute"},
    {"KILL*", kFloat, "whether the pixel is dropped, from comparing {1} with {2}"},
    {"SQRT SQRT_64", kSpecial, "sqrt({1})"},
    {"RECIP RCP RECIP_64 RCP_64 RECIP_CLAMPED_64", kSpecial, "1 / {1}"},
    {"RECIPSQRT RSQ RECIPSQRT_64 RSQ_64 RECIPSQRT_CLAMPED_64", kSpecial, "1 / sqrt({1})"},
    {"EXP", kSpecial, "exp2({1})"},
    {"LOG", kSpecial, "log2({1})"},
    {"SIN", kSpecial, "sin({1})"},
    {"COS", kSpecial, "cos({1})"},
    {"MUL_LIT", kSpecial, "the lighting product of {1}, {2} and {3}"},
    {"RECIP_INT RECIP_UINT RCP_INT RCP_UINT", kSpecial, "2^32 / {1}"},
    {"ADD_INT", kInteger, "{1} + {2}"},
    {"SUB_INT", kInteger, "{1} - {2}"},
    {"ADDC_UINT", kInteger, "the carry of {1} + {2}"},
    {"SUBB_UINT", kInteger, "the borrow of {1} - {2}"},
    {"AND_INT", kInteger, "{1} & {2}"},
    {"OR_INT", kInteger, "{1} | {2}"},
    {"XOR_INT", kInteger, "{1} ^ {2}"},
    {"NOT_INT", kInteger, "~{1}"},
    {"LSHL LSHL_INT", kInteger, "{1} << {2}"},
    {"LSHR LSHR_INT", kInteger, "{1} >> {2}"},
    {"ASHR ASHR_INT", kInteger, "{1} >> {2}, keeping the sign"},
    {"MAX_INT MAX_UINT", kInteger, "max({1}, {2})"},
    {"MIN_INT MIN_UINT", kInteger, "min({1}, {2})"},
    {"SETE_INT PRED_SETE_INT PREDE_INT PRED_SETE_PUSH_INT", kInteger, "{1} == {2}"},
    {"SETNE_INT PRED_SETNE_INT PREDNE_INT PRED_SETNE_PUSH_INT", kInteger, "{1} != {2}"},
    {"SETGT_INT SETGT_UINT PRED_SETGT_* PREDGT_*", kInteger, "{1} > {2}"},
    {"SETGE_INT SETGE_UINT PRED_SETGE_* PREDGE_*", kInteger, "{1} >= {2}"},
    {"PRED_SETLT_* PREDLT_*", kInteger, "{1} < {2}"},
    {"PRED_SETLE_* PREDLE_*", kInteger, "{1} <= {2}"},
    {"PRED_SET_*", kInteger, "a changed predicate stack"},
    {"CNDE_INT", kInteger, "{1} == 0 ? {2} : {3}"},
    {"CNDGT_INT", kInteger, "{1} > 0 ? {2} : {3}"},
    {"CNDGE_INT", kInteger, "{1} >= 0 ? {2} : {3}"},
    {"BFE_INT BFE_UINT", kInteger, "{3} bits of {1}, from bit {2}"},
    {"BFI_INT", kInteger, "({1} & {2}) | (~{1} & {3})"},
    {"BFM_INT", kInteger, "a mask of {1} bits, from bit {2}"},
    {"BFREV_INT", kInteger, "{1} with its bits reversed"},
    {"BIT_ALIGN_INT", kInteger, "{1}:{2} >> {3}"},
    {"BYTE_ALIGN_INT", kInteger, "{1}:{2} >> 8 * {3}"},
    {"BCNT* MBCNT*", kInteger, "the count of set bits in {1}"},
    {"FFBH_INT FFBH_UINT", kInteger, "the count of leading zero or sign bits in {1}"},
    {"FFBL_INT", kInteger, "the count of trailing zeros in {1}"},
    {"MUL_UINT24 MUL_INT24", kInteger, "{1} * {2}, on 24 bits"},
    {"MULHI_UINT24 MULHI_INT24", kInteger, "the high word of {1} * {2}, on 24 bits"},
    {"MULADD_UINT24 MULADD_INT24", kInteger, "{1} * {2} + {3}, on 24 bits"},
    {"SAD_ACCUM*", kInteger, "{3} + the absolute differences of the bytes of {1} and {2}"},
    {"LERP_UINT", kInteger, "the average of the bytes of {1} and {2}"},
    {"MULLO_INT MULLO_UINT", kIntegerMultiply, "{1} * {2}"},
    {"MULHI_INT MULHI_UINT", kIntegerMultiply, "the high word of {1} * {2}"},
    {"FLT_TO_INT* FLT_TO_UINT* F_TO_I F_TO_U", kConvert, "{1} as an integer"},
    {"INT_TO_FLT UINT_TO_FLT I_TO_F U_TO_F UBYTE*", kConvert, "{1} as a float"},
    {"FLT32_TO_FLT64 F32_TO_F64", kConvert, "{1} as a double"},
    {"FLT64_TO_FLT32 F64_TO_F32 FLT16_TO_FLT32 F16_TO_F32", kConvert, "{1} as a float"},
    {"FLT32_TO_FLT16 F32_TO_F16", kConvert, "{1} as a half"},
    {"MOV", kMove, "{1}"},
    {"MOVA*", kMove, "{1}, as the index for relative addressing"},
    {"NOP", kMove, "nothing"},
    {"GROUP_BARRIER GROUP_SEQ*", kMove, "wait for the workgroup"},
    {"LDS_*", kLds, "access the local data share"},
};

constexpr Opcode kFetchOpcodes[] = {
    {"VFETCH FETCH VTX_READ* VTX_FETCH RD_SCATTER MEM_GLOBAL_READ* MEM_SCATTER_READ*", kLoad,
     "{0} = global memory at {1}"},
    {"RD_SCRATCH MEM_SCRATCH_READ*", kScratchLoad, "{0} = scratch memory"},
    {"LOCAL_DS_* GDS_*", kLds, "access the data share"},
    {"SAMPLE* TEX_SAMPLE* GATHER4* TEX_GATHER4*", kSample, "{0} = a texture, sampled at {1}"},
    {"LD TEX_LD", kSample, "{0} = a texture's element at {1}"},
    {"GET_* SET_* KEEP_GRADIENTS TEX_GET_* TEX_SET_* TEX_VTX_* SEMFETCH SEMANTIC", kSample,
     "query or set up the texture unit"},
};

constexpr Opcode kControlOpcodes[] = {
    {"ALU ALU_EXTENDED", kAluClause, "run an ALU clause"},
    {"ALU_PUSH_BEFORE", kAluClause, "save the active threads, then run an ALU clause"},
    {"ALU_POP_AFTER ALU_POP2_AFTER", kAluClause, "run an ALU clause, then restore the active threads"},
    {"ALU_ELSE_AFTER", kAluClause, "run an ALU clause, then turn to the threads that skipped it"},
    {"ALU_BREAK", kAluClause, "run an ALU clause; threads whose test fails leave the loop"},
    {"ALU_CONTINUE", kAluClause, "run an ALU clause; threads whose test fails go on to the next trip"},
    {"TEX VTX VTX_TC TC VC TEX_ACK VTX_ACK TC_ACK VC_ACK GDS", kFetchClause, "run a fetch clause"},
    {"MEM_RAT* MEM_EXPORT* MEM_GLOBAL*", kStore, "write to global memory"},
    {"MEM_SCRATCH*", kScratchStore, "write to scratch memory"},
    {"LOOP LOOP_DX10 LOOP_NO_AL LOOP_START*", kLoopStart, "begin a loop"},
    {"ENDLOOP END_LOOP LOOP_END", kLoopEnd, "repeat the loop while any thread is in it"},
    {"LOOP_BREAK BREAK", kFlow, "the active threads leave the loop"},
    {"LOOP_CONTINUE CONTINUE", kFlow, "the active threads go on to the next trip"},
    {"JUMP JUMPTABLE", kFlow, "skip ahead if no thread is active"},
    {"PUSH PUSH_ELSE", kFlow, "save the active threads"},
    {"POP POP_JUMP POP_PUSH POP_PUSH_ELSE", kFlow, "restore the active threads"},
    {"ELSE", kFlow, "turn to the threads that skipped the first branch"},
    {"CALL CALL_FS", kFlow, "call a subroutine"},
    {"RETURN RET", kFlow, "return"},
    {"EXP EXP_DONE EXPORT EXPORT_DONE", kFlow, "export a pixel, position or parameter"},
    {"MEM_STREAM* MEM_RING* MEM_REDUCTION* EMIT_* CUT_VERTEX", kFlow, "pass data down the graphics pipeline"},
    {"WAIT_ACK", kFlow, "wait for earlier writes"},
    {"KILL", kFlow, "drop the active pixels"},
    {"NOP", kFlow, "do nothing"},
    {"END CF_END", kFlow, "end the program"},
};

}  // namespace

std::string_view plain_mnemonic(std::string_view mnemonic) {
  mnemonic = mnemonic.substr(0, mnemonic.find_first_of("*/"));
  for (std::size_t at = mnemonic.rfind('_'); at != mnemonic.npos; at = mnemonic.rfind('_')) {
    if (!scan::is_one_of(mnemonic.substr(at + 1), "e IEEE sat SAT CLAMPED FF DX10 M2 M4 D2")) break;
    mnemonic = mnemonic.substr(0, at);
  }
  return mnemonic;
}

const Opcode* find_opcode(Kind kind, std::string_view mnemonic) {
  std::span<const Opcode> table = kControlOpcodes;
  if (kind == Kind::kFetch) table = kFetchOpcodes;
  if (kind == Kind::kAlu) {
    table = kAluOpcodes;
    mnemonic = plain_mnemonic(mnemonic);
  }
  for (const Opcode& opcode : table)
    if (amd::is_among(mnemonic, opcode.names)) return &opcode;
  return nullptr;
}

}  // namespace lanewise::vliw
