// TEX, TLD and TLD4, which read textures, and SULD and SUST, which read and write surfaces.
#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "exec/families.hpp"
#include "exec/per_lane.hpp"
#include "exec/texture/sampler.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

using sass::OperandKind;

// An operation's sources and constants. Coordinates and results are each in consecutive slots.
enum TextureSource { kCoordinates, kHandle, kLevelOrData };
enum TextureField { kDimensions, kLayered, kCube, kMaskOrBytes, kMode };

enum TextureMode : std::uint32_t { kGatherRed = 0, kSample = 4, kFetch };  // gathers have their channel's number
enum SurfaceMode : std::uint32_t { kClampOutside, kIgnoreOutside, kTrapOutside };

Texel texel_for(const Lane& lane, TexelTraffic& traffic) {
  const Texture& texture = traffic.texture(lane.from(kHandle), lane.index);
  const auto dimensions = static_cast<int>(lane.k(kDimensions)), first = static_cast<int>(lane.k(kLayered));
  const std::uint32_t layer = first != 0 ? lane.from(kCoordinates) & 0xffff : 0;
  std::array<std::uint32_t, 3> words{};
  for (int axis = 0; axis < dimensions; ++axis) words[axis] = lane.from(kCoordinates, first + axis);
  if (lane.k(kMode) == kFetch) {
    if (first != 0) words[2] = layer;
    return fetch_texel(texture, std::bit_cast<std::array<std::int32_t, 3>>(words), traffic);
  }
  const TexturePoint point{dimensions, lane.k(kCube) != 0, std::bit_cast<std::array<float, 3>>(words), layer,
                           std::bit_cast<float>(lane.from(kLevelOrData))};
  return lane.k(kMode) == kSample ? sample_texture(texture, point, traffic)
                                  : gather_texture(texture, point, lane.k(kMode), traffic);
}

// The wanted channels go, in order, to two pairs of registers.
void run_texture(const Op& op, Warp& warp, LaneMask lanes) {
  TexelTraffic traffic(op, warp, AccessKind::kLoad);
  for_each_lane(lanes, [&](std::uint32_t index) {
    const Lane lane{op, warp, index};
    const Texel texel = texel_for(lane, traffic);
    int written = 0;
    for_each_lane(op.k[kMaskOrBytes], [&](std::uint32_t channel) {
      lane.set(texel[channel], written / 2, written % 2);
      ++written;
    });
  });
  traffic.report(lanes);
}

// Null where the place is outside the surface and to be ignored.
std::byte* surface_place(const Lane& lane, TexelTraffic& traffic) {
  const Texture& surface = traffic.texture(lane.from(kHandle), lane.index);
  const TextureLevel& level = surface.levels[0];
  const std::int64_t bytes = lane.k(kMaskOrBytes), row_bytes = std::int64_t{level.size[0]} * surface.texel_bytes();
  const auto dimensions = static_cast<int>(lane.k(kDimensions));
  std::array<std::int64_t, 3> place{}, inside{};
  for (int axis = 0; axis < dimensions; ++axis) place[axis] = static_cast<std::int32_t>(lane.from(kCoordinates, axis));
  if (lane.k(kLayered) != 0) place[2] = lane.from(kCoordinates, dimensions);

  const auto fault = [&](FaultKind kind, const char* message) {
    state(lane.warp).fault(kind, lane.op.instruction, LaneMask{1} << lane.index, message);
  };
  if (place[0] % bytes != 0)
    fault(FaultKind::kMisaligned, "uses a surface at an x, in bytes, that is no multiple of the value's size");
  const std::array<std::int64_t, 3> last = {(row_bytes / bytes - 1) * bytes, level.size[1] - 1, level.size[2] - 1};
  for (int axis = 0; axis < 3; ++axis) inside[axis] = std::min(std::max<std::int64_t>(place[axis], 0), last[axis]);
  if (inside != place && lane.k(kMode) == kTrapOutside)
    fault(FaultKind::kOutOfBounds, "uses a surface outside its bounds");
  if (inside[0] < 0 || (inside != place && lane.k(kMode) != kClampOutside)) return nullptr;
  std::byte* const found = level.at(inside[0], inside[1], inside[2]);
  traffic.touch(found);
  return found;
}

template <AccessKind kKind>
void run_surface(const Op& op, Warp& warp, LaneMask lanes) {
  TexelTraffic traffic(op, warp, kKind);
  const std::uint32_t bytes = op.k[kMaskOrBytes];
  const auto words = static_cast<int>((bytes + 3) / 4);
  for_each_lane(lanes, [&](std::uint32_t index) {
    const Lane lane{op, warp, index};
    std::byte* const place = surface_place(lane, traffic);
    Texel value{};
    if constexpr (kKind == AccessKind::kLoad) {
      if (place != nullptr) std::memcpy(value.data(), place, bytes);
      for (int at = 0; at < words; ++at) lane.set(value[at], 0, at);
    } else if (place != nullptr) {
      for (int at = 0; at < words; ++at) value[at] = lane.from(kLevelOrData, at);
      std::memcpy(place, value.data(), bytes);
    }
  });
  traffic.report(lanes);
}

// From "2D", "ARRAY_1D", "2D_ARRAY", "ARRAY_CUBE" and the like. Gives the number of coordinates.
int set_texture_shape(Lowering& in, Op& op, std::string_view shape) {
  op.k[kCube] = shape.find("CUBE") != std::string_view::npos ? 1 : 0;
  op.k[kLayered] = shape.find("ARRAY") != std::string_view::npos ? 1 : 0;
  const std::size_t digit = shape.find_first_of("123");
  if (op.k[kCube] == 0 && digit == std::string_view::npos) in.refuse("this shape of texture");
  op.k[kDimensions] = op.k[kCube] != 0 ? 3 : shape[digit] - '0';
  return static_cast<int>(op.k[kDimensions] + op.k[kLayered]);
}

// It is in a register from Hopper on. Before that, two numbers give its bank and word in constant memory.
Slot take_texture_handle(Lowering& in) {
  if (in.peek().kind != OperandKind::kInteger) {
    const Slot handle = in.bits(in.next());
    if (in.operands_left() > 0 && in.peek().kind == OperandKind::kInteger && in.immediate() != 0)
      in.refuse("a bound texture");
    return handle;
  }
  sass::Operand constant{.kind = OperandKind::kConstant};
  constant.index = static_cast<int>(in.immediate());
  constant.integer = 4 * std::int64_t{in.immediate()};
  return in.bits(constant);
}

// The slots of `count` arguments, of which the first operand has `in_first` and the second the rest.
std::vector<Slot> texture_arguments(Lowering& in, const std::vector<sass::Operand>& registers, int count,
                                    int in_first) {
  if (registers.size() < (count > in_first ? 2 : 1)) in.refuse("this form");
  std::vector<Slot> slots;
  slots.reserve(count);
  for (int index = 0; index < count; ++index)
    slots.push_back(index < in_first ? word(in.bits(registers[0], in_first), index)
                                     : word(in.bits(registers[1], count - in_first), index - in_first));
  return slots;
}

void lower_texture(Lowering& in, std::uint32_t mode) {
  in.ignore({"NODEP", "NDV", "LZ", "T", "P"});
  const bool in_pairs = in.take("SCR"), handle_among_arguments = in.take("B"),
             has_level = mode == kSample && in.take("LL");
  const sass::Operand &last_results = in.next(), &first_results = in.next();
  std::vector<sass::Operand> registers;
  while (in.peek().kind == OperandKind::kRegister) registers.push_back(in.next());

  Op op{.run = run_texture};
  if (!handle_among_arguments) op.from[kHandle] = take_texture_handle(in);
  const int coordinates = set_texture_shape(in, op, in.next().name);
  op.k[kMode] = mode;
  op.k[kMaskOrBytes] = in.operands_left() > 0 ? in.immediate() & 0xf : 0xf;
  const int results = std::popcount(op.k[kMaskOrBytes]);
  op.to = {in.target(first_results, std::min(results, 2)),
           results > 2 ? in.target(last_results, results - 2) : kDiscard};

  const int count = coordinates + (handle_among_arguments ? 1 : 0) + (has_level ? 1 : 0);
  const std::vector<Slot> arguments = texture_arguments(in, registers, count, in_pairs ? (count + 1) / 2 : coordinates);
  if (handle_among_arguments) op.from[kHandle] = arguments[coordinates];
  if (has_level) op.from[kLevelOrData] = arguments.back();
  op.from[kCoordinates] = in_pairs ? in.temporary(coordinates) : arguments[0];
  for (int index = 0; in_pairs && index < coordinates; ++index)
    in.move(word(op.from[kCoordinates], index), arguments[index]);
  in.emit(op);
}

template <AccessKind kKind>
void lower_surface(Lowering& in) {
  if (!in.take("D") || !in.take("BA")) in.refuse("a formatted surface access");
  in.ignore({"STRONG", "WEAK", "CTA", "SM", "GPU", "SYS"});
  static constexpr std::array<std::string_view, 6> kShapes = {"1D", "2D", "3D", "1D_ARRAY", "2D_ARRAY", ""};
  static constexpr std::array<std::uint32_t, 5> kBytes = {1, 2, 8, 16, 4};
  Op op{.run = run_surface<kKind>};
  const int coordinates =
      set_texture_shape(in, op, kShapes[in.take_one_of({"1D", "2D", "3D", "1D_ARRAY", "2D_ARRAY"}).value_or(5)]);
  op.k[kMaskOrBytes] = kBytes[in.take_one_of({"U8", "U16", "64", "128"}).value_or(4)];
  op.k[kMode] = in.take("IGN") ? kIgnoreOutside : in.take("TRAP") ? kTrapOutside : kClampOutside;

  const auto words = static_cast<int>((op.k[kMaskOrBytes] + 3) / 4);
  if (kKind == AccessKind::kLoad) op.to[0] = in.target(words);
  op.from[kCoordinates] = in.bits({.kind = OperandKind::kRegister, .index = in.next().base}, coordinates);
  if (kKind == AccessKind::kStore) op.from[kLevelOrData] = in.bits(in.next(), words);
  op.from[kHandle] = take_texture_handle(in);
  in.emit(op);
}

}  // namespace

Rules texture_rules() {
  static constexpr Rule kRules[] = {
      {"TEX", [](Lowering& in) { lower_texture(in, kSample); }},
      {"TLD", [](Lowering& in) { lower_texture(in, kFetch); }},
      {"TLD4",
       [](Lowering& in) {
         lower_texture(in, kGatherRed + in.take_one_of({"R", "G", "B", "A"}).value_or(0));
       }},
      {"SULD", lower_surface<AccessKind::kLoad>},
      {"SUST", lower_surface<AccessKind::kStore>},
  };
  return kRules;
}

}  // namespace lanewise::exec
