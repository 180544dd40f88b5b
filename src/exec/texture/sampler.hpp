#pragma once

#include <array>
#include <cstdint>

#include "exec/texture/texel_traffic.hpp"

namespace lanewise::exec {

// The bits of four channels. Those that a format lacks are 0.
using Texel = std::array<std::uint32_t, 4>;

struct TexturePoint {
  int dimensions = 1;
  bool cube = false;  // `position` is then a direction
  std::array<float, 3> position{};
  std::uint32_t layer = 0;
  float level = 0;
};

// TEX
Texel sample_texture(const Texture& texture, const TexturePoint& point, TexelTraffic& traffic);
// TLD4: one channel of the four texels that filtering would use.
Texel gather_texture(const Texture& texture, const TexturePoint& point, std::uint32_t channel, TexelTraffic& traffic);
// TLD: zeros outside the texture.
Texel fetch_texel(const Texture& texture, const std::array<std::int32_t, 3>& place, TexelTraffic& traffic);

}  // namespace lanewise::exec
