#include "isa/sass/opcodes.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <string>

#include "base/scan.hpp"

namespace lanewise::sass {
namespace {

using Text = std::string_view;
using enum Results;
using Space = MemorySpace;
using Access = MemoryKind;

// Each builder makes a row for one or more mnemonics, separated by spaces.
constexpr auto family(Category category, Pipe pipe, Results usual = kValue) {
  return [=](Text names, Text words, std::optional<Results> results = {}) {
    return Opcode{names, words, category, pipe, results.value_or(usual)};
  };
}
constexpr auto integer = family(Category::kInteger, Pipe::kAlu);
constexpr auto multiply = family(Category::kInteger, Pipe::kFma);
constexpr auto logic = family(Category::kLogic, Pipe::kAlu);
constexpr auto bit_count = family(Category::kLogic, Pipe::kXu);
constexpr auto copy = family(Category::kMove, Pipe::kAlu);
constexpr auto predicate = family(Category::kPredicate, Pipe::kAlu, kOne);
constexpr auto half_other = family(Category::kFp16, Pipe::kFp16);
constexpr auto single_other = family(Category::kFp32, Pipe::kAlu);
constexpr auto double_other = family(Category::kFp64, Pipe::kFp64);
constexpr auto special = family(Category::kSpecialFunction, Pipe::kXu);
constexpr auto slow_conversion = family(Category::kConversion, Pipe::kXu);
constexpr auto quick_conversion = family(Category::kConversion, Pipe::kAlu);
constexpr auto tensor = family(Category::kTensor, Pipe::kTensor, kOne);
constexpr auto shuffle = family(Category::kWarp, Pipe::kLsu);
constexpr auto vote = family(Category::kWarp, Pipe::kAlu);
constexpr auto warp_wide = family(Category::kWarp, Pipe::kAdu);
constexpr auto barrier = family(Category::kSynchronisation, Pipe::kAdu, kNone);
constexpr auto fence = family(Category::kSynchronisation, Pipe::kLsu, kNone);
constexpr auto converge = family(Category::kControl, Pipe::kCbu, kNone);
constexpr auto state = family(Category::kOther, Pipe::kAdu);
constexpr auto uniform = family(Category::kOther, Pipe::kUniform);
constexpr auto hint = family(Category::kOther, Pipe::kNone, kNone);

constexpr Opcode arithmetic(Text names, Category category, Pipe pipe, Arithmetic kind) {
  const Text words = kind == Arithmetic::kAdd        ? "{a} + {b}"
                     : kind == Arithmetic::kMultiply ? "{a} * {b}"
                                                     : "{a} * {b} + {c}, rounded once";
  return {names, words, category, pipe, kOne, kind};
}

constexpr Opcode memory(Text names, Text words, Space space, Access kind, Pipe pipe = Pipe::kLsu) {
  const bool writes = kind == Access::kLoad || kind == Access::kAtomic;
  return {names, words, Category::kMemory, pipe, writes ? kValue : kNone, Arithmetic::kNone, space, kind};
}

constexpr Opcode texture(Text names, Text words, Access kind, Results results) {
  return {names, words, Category::kTexture, Pipe::kTex, results, Arithmetic::kNone, Space::kTexture, kind};
}

constexpr Opcode control(Text names, Text words, Flow flow) {
  Opcode row = converge(names, words);
  row.flow = flow;
  return row;
}

constexpr Opcode kRows[] = {
    integer("IADD VIADD", "{a} + {b}"),
    integer("ISUB", "{a} - {b}"),
    integer("IADD3", "{a} + {b} + {c}"),
    integer("ISCADD", "({a} << {c}) + {b}"),
    integer("LEA CLEA", "({a} << {c}) + {b}"),
    integer("IABS", "|{a}|"),
    integer("IMNMX VIMNMX", "{extreme}({a}, {b})"),
    integer("VIMNMX3", "{extreme}({a}, {b}, {c})"),
    integer("VIADDMNMX", "{extreme}({a} + {b}, {c})"),
    integer("ISAD VABSDIFF", "|{a} - {b}| + {c}"),
    integer("VABSDIFF2 VABSDIFF4", "|{a} - {b}| for each packed part, with {c}"),
    integer("VADD VADD2 VADD4", "{a} + {b}, on bytes or halves"),
    integer("VSUB VSUB2 VSUB4", "{a} - {b}, on bytes or halves"),
    integer("VAVRG2 VAVRG4", "the mean of {a} and {b}, on bytes or halves"),
    integer("VMNMX VMNMX2 VMNMX4", "the least or greatest of {a} and {b}, on bytes or halves"),
    integer("VSET VSET2 VSET4 ISET", "{a} {compare} {b}, as a number", kOne),
    integer("ISETP VSETP", "{a} {compare} {b}{combine}", kTwo),
    integer("ICMP", "{c} {compare} 0 ? {a} : {b}"),
    multiply("IMUL", "{a} * {b}"),
    multiply("IMAD", "{a} * {b} + {c}"),
    multiply("XMAD", "{a} * {b} + {c}, multiplying 16-bit halves"),
    multiply("IMADSP VMAD", "{a} * {b} + {c}, multiplying parts of the registers"),
    multiply("IDP IDP4A", "the dot product of the packed parts of {a} and {b}, + {c}"),
    multiply("CLMAD", "the carry-less product of {a} and {b}, ^ {c}"),

    logic("LOP", "{a} {bitwise} {b}"),
    logic("LOP3", "a bitwise function of {a}, {b} and {c}"),
    logic("SHL VSHL", "{a} << {b}"),
    logic("SHR VSHR", "{a} >> {b}"),
    logic("SHF", "a word of {c}:{a} shifted by {b}"),
    logic("BFE", "the bit field {b} (length:position) of {a}"),
    logic("BFI", "{c} with the bit field {b} (length:position) taken from {a}"),
    logic("BMSK", "a mask of {b} bits from bit {a}"),
    logic("SGXT", "the low {b} bits of {a}, extended"),
    logic("PRMT", "the bytes of {c}:{a} that {b} picks"),
    logic("GATHER SCATTER GENMETADATA SPMETADATA", "the parts of {a} rearranged for a sparse matrix"),
    bit_count("POPC", "the number of bits set in {a}"),
    bit_count("FLO", "the position of the highest set bit of {a}"),
    bit_count("BREV", "{a} with its bits reversed"),

    copy("MOV MOV64IUR", "{a}"),
    copy("SEL", "{c} ? {a} : {b}"),
    copy("CS2R", "{a}"),
    predicate("PLOP3", "a function of {a}, {b} and {c}", kTwo),
    predicate("PSETP", "{a} {logical} {b}{combine}", kTwo),
    predicate("PSET", "{a} {logical} {b}{combine}, as a number"),
    predicate("CSETP", "the condition code {a}", kTwo),
    predicate("CSET", "the condition code {a}, as a number"),
    predicate("P2R UP2UR", "the predicates in mask {c}, as bits"),
    predicate("R2P UR2UP", "the bits of {a} in mask {b}"),

    arithmetic("HADD2", Category::kFp16, Pipe::kFp16, Arithmetic::kAdd),
    arithmetic("HMUL2", Category::kFp16, Pipe::kFp16, Arithmetic::kMultiply),
    arithmetic("HFMA2", Category::kFp16, Pipe::kFp16, Arithmetic::kMultiplyAdd),
    half_other("HSETP2", "{a} {compare} {b}{combine}, for each half", kTwo),
    half_other("HSET2", "{a} {compare} {b}, for each half, as numbers", kOne),
    half_other("HMNMX2", "{extreme}({a}, {b}), for each half"),
    half_other("VHMNMX", "{extreme}({a}, {b}, {c}), for each half"),

    arithmetic("FADD FADD2 FHADD", Category::kFp32, Pipe::kFma, Arithmetic::kAdd),
    arithmetic("FMUL FMUL2", Category::kFp32, Pipe::kFma, Arithmetic::kMultiply),
    arithmetic("FFMA FFMA2 FHFMA", Category::kFp32, Pipe::kFma, Arithmetic::kMultiplyAdd),
    single_other("FSETP", "{a} {compare} {b}{combine}", kTwo),
    single_other("FSET", "{a} {compare} {b}, as a number", kOne),
    single_other("FCMP", "{c} {compare} 0 ? {a} : {b}"),
    single_other("FSEL", "{c} ? {a} : {b}"),
    single_other("FMNMX", "{extreme}({a}, {b})"),
    single_other("FMNMX3", "{extreme}({a}, {b}, {c})"),
    single_other("FSWZ FSWZADD", "{a} plus or minus {b}, across a quad of lanes"),
    single_other("RRO", "{a}, prepared for MUFU"),
    special("FCHK", "whether {a} / {b} needs the slow path", kOne),
    special("MUFU", "{function}({a}), approximate"),

    arithmetic("DADD", Category::kFp64, Pipe::kFp64, Arithmetic::kAdd),
    arithmetic("DMUL", Category::kFp64, Pipe::kFp64, Arithmetic::kMultiply),
    arithmetic("DFMA", Category::kFp64, Pipe::kFp64, Arithmetic::kMultiplyAdd),
    double_other("DSETP", "{a} {compare} {b}{combine}", kTwo),
    double_other("DSET", "{a} {compare} {b}, as a number", kOne),
    double_other("DMNMX", "{extreme}({a}, {b})"),

    slow_conversion("F2F F2I I2F I2I", "({type}){a}"),
    slow_conversion("FRND", "{a} rounded to a whole number"),
    quick_conversion("I2FP", "({type}){a}"),
    quick_conversion("F2FP F2IP I2IP", "{a} and {b}, converted to {type} and packed"),

    tensor("HMMA IMMA DMMA BMMA QMMA OMMA", "matrix {a} * matrix {b} + matrix {c}, {shape}, by the whole warp"),
    tensor("HGMMA IGMMA BGMMA QGMMA", "a {shape} matrix product, accumulated by four warps in the background"),
    tensor("UTCHMMA UTCIMMA UTCQMMA UTCOMMA", "start a matrix product that accumulates in tensor memory", kNone),

    memory("LD LDU LDLK", "load from {a}", Space::kGeneric, Access::kLoad),
    memory("ST STUL", "store {b} to {a}", Space::kGeneric, Access::kStore),
    memory("ATOM", "atomic {operation} of {b} into {a}", Space::kGeneric, Access::kAtomic),
    memory("RED", "atomic {operation} of {b} into {a}", Space::kGeneric, Access::kReduction),
    memory("LDG", "load from {a}", Space::kGlobal, Access::kLoad),
    memory("LDGMC", "load from {a} of several GPUs, and reduce", Space::kGlobal, Access::kLoad),
    memory("STG", "store {b} to {a}", Space::kGlobal, Access::kStore),
    memory("ATOMG", "atomic {operation} of {b} into {a}", Space::kGlobal, Access::kAtomic),
    memory("REDG", "atomic {operation} of {b} into {a}", Space::kGlobal, Access::kReduction),
    memory("LDGSTS", "copy from {b} to shared memory in the background", Space::kGlobal, Access::kLoad),
    memory("LDL", "load from {a}", Space::kLocal, Access::kLoad),
    memory("STL", "store {b} to {a}", Space::kLocal, Access::kStore),
    memory("LDS", "load from {a}", Space::kShared, Access::kLoad),
    memory("LDSLK", "load and lock {a}", Space::kShared, Access::kLoad),
    memory("LDSM", "load 8x8 matrices from rows in {a}", Space::kShared, Access::kLoad),
    memory("STS", "store {b} to {a}", Space::kShared, Access::kStore),
    memory("STSUL STSCUL", "store to shared memory and unlock", Space::kShared, Access::kStore),
    memory("STSM", "store 8x8 matrices from {b} to rows in {a}", Space::kShared, Access::kStore),
    memory("STAS", "store {b} to {a} of a block in the cluster, in the background", Space::kShared, Access::kStore),
    memory("ATOMS", "atomic {operation} of {b} into {a}", Space::kShared, Access::kAtomic),
    memory("REDAS", "atomic {operation} of {b} into {a}, in the background", Space::kShared, Access::kReduction),
    memory("LDC", "{a}", Space::kConstant, Access::kLoad, Pipe::kAdu),
    memory("ULDC LDCU", "{a}", Space::kConstant, Access::kLoad, Pipe::kUniform),
    memory("LDT LDTM", "load from {a}", Space::kTensor, Access::kLoad),
    memory("STT STTM", "store {b} to {a}", Space::kTensor, Access::kStore),
    memory("UTMALDG", "copy a tile to shared memory in the background", Space::kNone, Access::kNone, Pipe::kTma),
    memory("UTMASTG", "copy a tile to global memory in the background", Space::kNone, Access::kNone, Pipe::kTma),
    memory("UTMAREDG UBLKRED", "reduce a block of memory in the background", Space::kNone, Access::kNone, Pipe::kTma),
    memory("UBLKCP UTCCP", "copy a block of memory in the background", Space::kNone, Access::kNone, Pipe::kTma),
    memory("UTMAPF UBLKPF", "prefetch a block of memory into L2", Space::kNone, Access::kNone, Pipe::kTma),
    memory("UTCSHIFT", "shift the rows of a matrix in tensor memory", Space::kNone, Access::kNone, Pipe::kTma),
    memory("UMEMSETS", "fill a block of shared memory", Space::kNone, Access::kNone, Pipe::kTma),

    texture("TEX TEXS TXD", "a texture sample", Access::kLoad, kTwo),
    texture("TLD TLDS", "a texel, unfiltered", Access::kLoad, kTwo),
    texture("TLD4 TLD4S", "the four texels around a point", Access::kLoad, kTwo),
    texture("TXQ TMML TXA SUQ SUQUERY FOOTPRINT", "a property of a texture or surface", Access::kNone, kValue),
    texture("SULD SULDGA", "load from a surface", Access::kLoad, kValue),
    texture("SUST SUSTGA", "store to a surface", Access::kStore, kNone),
    texture("SUATOM", "an atomic {operation} on a surface", Access::kAtomic, kValue),
    texture("SURED", "atomic {operation} on a surface", Access::kReduction, kNone),
    integer("SULEA SUCLAMP SUBFM SUEAU", "a step in finding a surface's address"),

    shuffle("SHFL", "{a} from {lane}"),
    shuffle("MOVM", "the 8x8 matrix {a}, transposed across the warp"),
    vote("VOTE", "a vote of the warp's lanes on {a}"),
    warp_wide("MATCH", "the lanes that hold the same {a}"),
    warp_wide("REDUX CREDUX", "the {operation} of {a} over the warp"),
    warp_wide("ELECT", "true in one chosen lane"),
    Opcode{"VOTEU", "a vote of the warp's lanes on {a}", Category::kWarp, Pipe::kUniform},

    barrier("BAR", "wait for the block's threads at barrier {a}"),
    barrier("B2R", "the result of a block barrier", kValue),
    barrier("R2B", "restore a block barrier's state"),
    barrier("SYNCS", "operate on the transaction barrier {a}", kValue),
    barrier("ARRIVES", "arrive at barrier {a} once the background copies end"),
    barrier("UCGABAR_ARV", "arrive at the cluster's barrier"),
    barrier("UCGABAR_WAIT", "wait at the cluster's barrier"),
    barrier("UCGABAR_GET UCGABAR_SET", "save or restore the cluster's barrier"),
    barrier("UTCBAR", "arrive at a barrier once the matrix products end"),
    barrier("UTCATOMSWS", "allocate or free tensor memory", kValue),
    barrier("WARPGROUP WARPGROUPSET", "order the background matrix products of four warps"),
    barrier("ACQBULK ACQSHMINIT", "wait for the work that this grid depends on"),
    barrier("PREEXIT", "let a dependent grid start"),
    fence("MEMBAR FENCE", "order this thread's memory accesses"),
    fence("ERRBAR CGAERRBAR", "wait for earlier accesses to report any error"),
    fence("CCTL CCTLL CCTLT UCCTL UTMACCTL", "prefetch, write back or drop cached data"),
    fence("LDGDEPBAR UTMACMDFLUSH", "close a group of background copies"),
    hint("DEPBAR TEXDEPBAR", "wait for earlier loads or copies"),

    control("BRA JMP", "go to {target}", Flow::kBranch),
    control("BRX BRXU JMX JMXU", "go to the address in {a}", Flow::kIndirectBranch),
    control("CALL CAL JCAL", "call {target}", Flow::kCall),
    control("RET RTT LONGJMP", "return", Flow::kReturn),
    control("EXIT KILL KIL", "end the thread", Flow::kExit),
    control("BSSY SSY", "lanes that part from here on will meet at {target}", Flow::kMark),
    control("PBK", "a break will lead to {target}", Flow::kMark),
    control("PCNT", "a continue will lead to {target}", Flow::kMark),
    control("PRET PEXIT PLONGJMP", "a return will lead to {target}", Flow::kMark),
    control("SYNC", "go on where the lanes meet again", Flow::kResume),
    control("BRK", "leave the loop", Flow::kResume),
    control("CONT", "start the loop's next trip", Flow::kResume),
    converge("BSYNC", "wait for the lanes that parted"),
    converge("BREAK", "stop waiting for these lanes at {a}"),
    converge("BMOV BCLEAR", "{a}, a set of lanes to wait for", kOne),
    converge("WARPSYNC", "wait for the warp's lanes"),
    converge("ENDCOLLECTIVE", "end a stretch that the lanes run together"),
    converge("YIELD", "let the warp's other lanes run"),
    converge("NANOSLEEP", "sleep for about {a} ns"),
    converge("BPT NANOTRAP", "trap"),
    converge("RPCMOV", "save or restore the return address", kOne),

    state("S2R", "{a}"),
    state("LEPC", "the address of this code"),
    state("QSPC", "whether {a} lies in the named memory space"),
    state("GETLMEMBASE GETCRSPTR", "the base of the thread's stack"),
    state("SETLMEMBASE SETCRSPTR SETCTAID IDE RAM SAM", "set the thread's state", kNone),
    state("AL2P ALD IPA ISBERD PIXLD OUT", "a graphics attribute"),
    state("AST", "store a graphics attribute", kNone),
    uniform("S2UR R2UR CS2UR", "{a}"),
    uniform("ULEPC", "the address of this code"),
    uniform("USETMAXREG", "change the warp's share of registers"),
    uniform("USETSHMSZ", "give back shared memory", kNone),
    uniform("UGETNEXTWORKID", "ask to take over a block that has not started", kNone),
    uniform("UVIRTCOUNT", "count the use of a shared resource", kNone),
    hint("PMTRIG", "signal a performance counter"),
    hint("NOP", "nothing"),
};

// An open-addressed table, since every pass over a listing looks each instruction up.
class OpcodeIndex {
 public:
  OpcodeIndex() {
    slots_.fill(&unknown_);
    for (const Opcode& row : kRows)
      for (Text names = row.mnemonic; !names.empty();) add(row, scan::take_until(names, ' '));
  }

  const Opcode& find(Text mnemonic) const { return *slots_[slot_of(mnemonic)]; }

 private:
  static constexpr std::size_t kSlots = 4096;

  std::size_t slot_of(Text mnemonic) const {
    std::size_t slot = 0;
    for (const char c : mnemonic) slot = slot * 43 + c;
    const auto same = [](char a, char b) { return a == b; };  // too short to be worth a call of memcmp
    while (slots_[slot %= kSlots] != &unknown_ && !std::ranges::equal(slots_[slot]->mnemonic, mnemonic, same)) ++slot;
    return slot;
  }

  // Arithmetic also comes with a 32-bit immediate (FMUL32I, HFMA2_32I), and for the uniform datapath (UIADD3).
  void add(Opcode row, Text mnemonic) {
    row.base = mnemonic;
    if (row.category == Category::kPredicate && mnemonic.starts_with('U')) row.pipe = Pipe::kUniform;
    insert(row, std::string(mnemonic));
    if (row.category > Category::kConversion) return;
    insert(row, std::string(mnemonic) + (scan::is_digit(mnemonic.back()) ? "_32I" : "32I"));
    row.pipe = Pipe::kUniform;
    insert(row, "U" + std::string(mnemonic));
  }

  void insert(Opcode row, std::string mnemonic) {
    row.mnemonic = names_.emplace_back(std::move(mnemonic));
    slots_[slot_of(row.mnemonic)] = &rows_.emplace_back(row);
  }

  Opcode unknown_{.words = "an instruction that lanewise does not know"};
  std::array<const Opcode*, kSlots> slots_;
  std::deque<Opcode> rows_;
  std::deque<std::string> names_;
};

}  // namespace

const Opcode& opcode(std::string_view mnemonic) {
  static const OpcodeIndex index;
  return index.find(mnemonic);
}

std::string_view name(Pipe pipe) {
  constexpr std::array<Text, kPipeCount> kNames = {"alu", "fma", "fp16", "fp64",    "xu",  "tensor", "lsu",
                                                   "tex", "adu", "cbu",  "uniform", "tma", "none"};
  return kNames[static_cast<std::size_t>(pipe)];
}

}  // namespace lanewise::sass
