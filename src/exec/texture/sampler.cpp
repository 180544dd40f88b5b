// Addressing and filtering as an H100 does them. Positions and weights have 8 fractional bits, and a filtered value
// is rounded to the precision of its format: 16 bits for all but fp32.
#include "exec/texture/sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "exec/float/scalar.hpp"

namespace lanewise::exec {
namespace {

using Edge = Texture::Edge;
using Place = std::array<std::int32_t, 3>;
using Colour = std::array<double, 4>;

constexpr int kWholeWeight = 256;
constexpr std::int32_t kInBorder = -1;

std::int32_t within(std::int64_t index, std::int64_t size, Edge edge) {
  if (index >= 0 && index < size) return static_cast<std::int32_t>(index);
  if (edge == Edge::kBorder) return kInBorder;
  if (edge == Edge::kClamp) return static_cast<std::int32_t>(index < 0 ? 0 : size - 1);
  const std::int64_t period = edge == Edge::kWrap ? size : 2 * size, folded = (index % period + period) % period;
  return static_cast<std::int32_t>(folded < size ? folded : period - 1 - folded);
}

// The range that an integer channel of `bytes` spreads over [0, 1].
double full_scale(const Texture& texture, std::uint32_t bytes) {
  return (1U << (8 * bytes - (texture.channel == Texture::Channel::kSigned ? 1 : 0))) - 1;
}

std::uint32_t float_bits(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

std::uint32_t channel_bits(const Texture& texture, const std::byte* stored) {
  std::uint32_t bits = 0;
  if (texture.channel_bytes == 4) return std::memcpy(&bits, stored, 4), bits;
  bits = std::to_integer<std::uint32_t>(stored[0]) |
         (texture.channel_bytes == 2 ? std::to_integer<std::uint32_t>(stored[1]) << 8 : 0);
  if (texture.channel == Texture::Channel::kFloat) return float_bits(decode(kF16, bits));
  const std::uint32_t unused = texture.channel == Texture::Channel::kSigned ? 32 - 8 * texture.channel_bytes : 0;
  const std::int32_t value = static_cast<std::int32_t>(bits << unused) >> unused;
  return texture.normalised_values ? float_bits(std::max(value / full_scale(texture, texture.channel_bytes), -1.0))
                                   : value;
}

Texel read_texel(const Texture& texture, const TextureLevel& level, const Place& place, TexelTraffic& traffic) {
  Texel texel{};
  if (std::min({place[0], place[1], place[2]}) == kInBorder) {
    std::memcpy(texel.data(), texture.border.data(), texture.channels * sizeof(float));
    return texel;
  }
  const std::byte* const stored = level.at(std::int64_t{place[0]} * texture.texel_bytes(), place[1], place[2]);
  traffic.touch(stored);
  for (std::uint32_t channel = 0; channel < texture.channels; ++channel)
    texel[channel] = channel_bits(texture, stored + channel * texture.channel_bytes);
  return texel;
}

// What the filter takes a channel for. It has normalised integers in steps of 16 bits.
double exact_value(const Texture& texture, std::uint32_t bits) {
  const double value = std::bit_cast<float>(bits);
  return texture.normalised_values ? std::round(value * full_scale(texture, 2)) : value;
}

std::uint32_t rounded_to_format(const Texture& texture, double value) {
  if (texture.normalised_values) return float_bits(std::floor(value + 0.5) / full_scale(texture, 2));
  const double ties_away = value * (1 + 0x1p-50);
  return float_bits(texture.channel_bytes == 2 ? decode(kF16, encode(kF16, ties_away)) : ties_away);
}

// The texels around a point on one level, along each axis, and the weight of the second.
struct Footprint {
  std::array<std::array<std::int32_t, 2>, 3> indices{};
  std::array<int, 3> weights{};

  Place corner(int x, int y, int z) const { return {indices[0][x], indices[1][y], indices[2][z]}; }
};

// Turns a direction into a position on a face, and gives the face.
std::uint32_t project_onto_cube(std::array<float, 3>& position) {
  const auto [x, y, z] = position;
  const int axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x) ? 1 : 0;
  const float major = position[axis], sign = std::signbit(major) ? -1.0F : 1.0F;
  const float across = axis == 0 ? -sign * z : axis == 1 ? x : sign * x, down = axis == 1 ? sign * z : -y;
  // The compiler has divided by the largest component.
  position = {(across + 1) / 2, (down + 1) / 2, 0};
  return 2 * axis + (sign < 0 ? 1 : 0);
}

Footprint footprint_at(const Texture& texture, const TextureLevel& level, TexturePoint point, bool between_texels) {
  constexpr std::uint32_t kFaces = 6;
  const auto last_layer = static_cast<std::uint32_t>(std::max(level.size[2] / (point.cube ? 6 : 1) - 1, 0));
  std::uint32_t slice = std::min(point.layer, last_layer);
  if (point.cube)
    slice = std::min<std::uint32_t>(slice * kFaces + project_onto_cube(point.position), level.size[2] - 1);

  Footprint footprint;
  footprint.indices[2].fill(static_cast<std::int32_t>(slice));
  const bool normalised = texture.normalised_coordinates || point.cube || texture.levels.size() > 1;
  for (int axis = 0; axis < (point.cube ? 2 : point.dimensions); ++axis) {
    constexpr double kFar = 0x1p40;
    const double given = std::isnan(point.position[axis]) ? 0 : point.position[axis];
    const double position = std::clamp(normalised ? given * level.size[axis] : given, -kFar, kFar);
    const auto fixed = static_cast<std::int64_t>(
        std::floor(between_texels ? (position - 0.5) * kWholeWeight + 0.5 : position * kWholeWeight));
    // Without normalised coordinates, wrapping and mirroring clamp.
    const Edge edge = texture.normalised_coordinates || point.cube || texture.edges[axis] == Edge::kBorder
                          ? texture.edges[axis]
                          : Edge::kClamp;
    footprint.indices[axis] = {within(fixed >> 8, level.size[axis], edge),
                               between_texels ? within((fixed >> 8) + 1, level.size[axis], edge) : 0};
    const bool clamped = edge == Edge::kClamp && footprint.indices[axis][0] == footprint.indices[axis][1];
    footprint.weights[axis] = between_texels && !clamped ? static_cast<int>(fixed & 0xff) : 0;
  }
  return footprint;
}

// `total` in two parts. The second is `weight` 256ths of it, rounded, unless `round_first`.
std::array<int, 2> split_weight(int total, int weight, bool round_first = false) {
  const auto share = [&](int part) { return (total * part + kWholeWeight / 2) / kWholeWeight; };
  const int second = round_first ? total - share(kWholeWeight - weight) : share(weight);
  return {total - second, second};
}

void accumulate_level(Colour& sum, int level_weight, const Texture& texture, const TextureLevel& level,
                      const Footprint& around, TexelTraffic& traffic) {
  const std::array<int, 2> by_z = split_weight(level_weight, around.weights[2]);
  for (int z = 0; z < 2; ++z) {
    const std::array<int, 2> by_x = split_weight(by_z[z], around.weights[0]);
    for (int x = 0; x < 2 && by_z[z] != 0; ++x) {
      const std::array<int, 2> by_y = split_weight(by_x[x], around.weights[1], x == 0);
      for (int y = 0; y < 2; ++y) {
        if (by_y[y] == 0) continue;
        const Texel texel = read_texel(texture, level, around.corner(x, y, z), traffic);
        for (std::uint32_t channel = 0; channel < texture.channels; ++channel)
          sum[channel] += exact_value(texture, texel[channel]) * by_y[y] / kWholeWeight;
      }
    }
  }
}

}  // namespace

Texel sample_texture(const Texture& texture, const TexturePoint& point, TexelTraffic& traffic) {
  int level = 0;  // in 256ths
  if (texture.levels.size() > 1) {
    const float wanted =
        std::fmin(std::fmax(point.level + texture.level_bias, texture.least_level), texture.greatest_level);
    level =
        static_cast<int>(std::fmin(std::fmax(wanted, 0), static_cast<float>(texture.levels.size() - 1)) * kWholeWeight);
    if (!texture.filtered_between_levels) level = (level + kWholeWeight / 2) / kWholeWeight * kWholeWeight;
  }
  const TextureLevel* const nearer = &texture.levels[level / kWholeWeight];
  const int farther_weight = level % kWholeWeight;
  const Footprint around = footprint_at(texture, *nearer, point, texture.filtered);
  // At a texel's centre the filter changes nothing, unless it widens normalised integers.
  const bool unchanged = !texture.filtered || (around.weights == std::array{0, 0, 0} && !texture.normalised_values);
  if (unchanged && farther_weight == 0) return read_texel(texture, *nearer, around.corner(0, 0, 0), traffic);

  Colour sum{};
  accumulate_level(sum, kWholeWeight - farther_weight, texture, *nearer, around, traffic);
  if (farther_weight != 0)
    accumulate_level(sum, farther_weight, texture, nearer[1], footprint_at(texture, nearer[1], point, texture.filtered),
                     traffic);
  Texel texel{};
  for (std::uint32_t channel = 0; channel < texture.channels; ++channel)
    texel[channel] = rounded_to_format(texture, sum[channel]);
  return texel;
}

Texel gather_texture(const Texture& texture, const TexturePoint& point, std::uint32_t channel, TexelTraffic& traffic) {
  const Footprint around = footprint_at(texture, texture.levels[0], point, true);
  const auto read = [&](int x, int y) {
    const std::uint32_t bits = read_texel(texture, texture.levels[0], around.corner(x, y, 0), traffic)[channel];
    return texture.normalised_values ? rounded_to_format(texture, exact_value(texture, bits)) : bits;
  };
  return {read(0, 1), read(1, 1), read(1, 0), read(0, 0)};
}

Texel fetch_texel(const Texture& texture, const std::array<std::int32_t, 3>& place, TexelTraffic& traffic) {
  for (int axis = 0; axis < 3; ++axis)
    if (place[axis] < 0 || place[axis] >= texture.levels[0].size[axis]) return {};
  return read_texel(texture, texture.levels[0], place, traffic);
}

}  // namespace lanewise::exec
