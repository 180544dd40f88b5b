#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// AMD's GCN, CDNA and RDNA.
namespace lanewise::gcn {

// What the first word of a mnemonic says.
enum class Family : std::uint8_t {
  kNone,
  kVector,
  kScalar,
  kScalarMemory,
  kLds,
  kGlobal,
  kFlat,
  kBuffer,
  kScratch,
  kImage
};

enum class Role : std::uint8_t {
  kAdd,
  kMultiply,
  kMultiplyAdd,
  kDot,
  kMatrix,
  kSpecial,
  kDivideStep,
  kConvert,
  kCompare,
  kOther,  // arithmetic and logic that is no FLOP
  kMove,
  kLoad,
  kStore,
  kAtomic,
  kCrossLane,
  kBranch,
  kJump,  // a branch that is always taken
  kEnd,
  kControl,
  kWait,  // these and hints take no issue slot of a unit
};

struct Opcode {
  std::string_view stems;  // as amd::is_among reads them
  Role role;
  std::string_view meaning;
};

// A mnemonic taken apart: v_pk_fma_f32_e64 is a packed vector `fma` on f32.
struct Mnemonic {
  std::string text;
  Family family = Family::kNone;
  std::string stem;
  std::vector<std::string> types;  // the result's first
  bool packed = false;
  const Opcode* opcode = nullptr;  // null where it is unknown

  bool is(Role role) const { return opcode && opcode->role == role; }
  bool has_type(std::string_view type) const;
};

// Cheap, and kNone for nearly all other words.
Family family_of(std::string_view mnemonic);

Mnemonic decode(std::string_view mnemonic);

}  // namespace lanewise::gcn
