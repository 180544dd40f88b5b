#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace lanewise::exec {

// The texels of one mipmap level, in an allocation of the device's.
struct TextureLevel {
  std::byte* start = nullptr;
  std::array<std::int32_t, 3> size{1, 1, 1};  // layers and a cube's faces count as depth
  std::size_t row_pitch = 0, slice_pitch = 0;

  std::byte* at(std::int64_t byte_x, std::int64_t y, std::int64_t z) const {
    return start + byte_x + y * row_pitch + z * slice_pitch;
  }
};

// A texture or surface object. The enumerations have the values of CUDA's.
struct Texture {
  enum class Channel : std::uint8_t { kSigned, kUnsigned, kFloat };
  enum class Edge : std::uint8_t { kWrap, kClamp, kMirror, kBorder };

  std::vector<TextureLevel> levels;
  Channel channel = Channel::kFloat;
  std::uint32_t channel_bytes = 4, channels = 1;

  std::array<Edge, 3> edges{};
  std::array<float, 4> border{};
  bool normalised_coordinates = false;
  bool normalised_values = false;  // integers are read as floats in [0, 1] or [-1, 1]
  bool filtered = false, filtered_between_levels = false;
  float level_bias = 0, least_level = 0, greatest_level = 0;

  std::uint32_t texel_bytes() const { return channel_bytes * channels; }
};

// The objects that kernels name by handle. No handle is 0, or is given out twice.
class TextureTable {
 public:
  std::uint32_t add(Texture texture) {
    textures_.emplace_back(std::move(texture));
    return static_cast<std::uint32_t>(textures_.size());
  }

  const Texture* find(std::uint64_t handle) const {
    return handle - 1 < textures_.size() && textures_[handle - 1] ? &*textures_[handle - 1] : nullptr;
  }

  void remove(std::uint64_t handle) {
    if (find(handle) == nullptr) return;
    textures_[handle - 1].reset();
    ++removals_;
  }

  // While this stays the same, so does every object that existed.
  std::uint64_t removals() const { return removals_; }

 private:
  std::vector<std::optional<Texture>> textures_;
  std::uint64_t removals_ = 0;
};

}  // namespace lanewise::exec
