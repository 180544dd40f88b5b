#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "base/dim3.hpp"
#include "runtime/preload/status.hpp"

// What a stream runs, and what a graph holds.
namespace lanewise::runtime {

struct Graph;

// Up to three dimensions of bytes in memory.
struct Region {
  std::byte* start = nullptr;
  std::size_t row_pitch = 0, slice_pitch = 0;

  Region() = default;
  explicit Region(const void* first, std::size_t row = 0, std::size_t slice = 0)
      : start(static_cast<std::byte*>(const_cast<void*>(first))), row_pitch(row), slice_pitch(slice) {}

  std::byte* row(std::size_t y, std::size_t z) const { return start + y * row_pitch + z * slice_pitch; }
};

struct Copy {
  Region to, from;
  cudaExtent extent{};  // its width is in bytes
};

struct Fill {
  Region to;
  cudaExtent extent{};
  std::uint32_t pattern = 0;
  std::uint32_t pattern_bytes = 1;
};

struct KernelLaunch {
  const void* function = nullptr;
  Dim3 grid, block, cluster;
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  std::optional<int> preferred_carveout;
  std::vector<std::byte> parameters;
};

struct HostCall {
  std::function<void()> function;
};

struct EventRecord {
  cudaEvent_t event = nullptr;
};

// Nothing to do, since all work runs in order. The type is what a graph's node says of itself.
struct Marker {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
};

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

using Work = std::variant<Marker, KernelLaunch, Copy, Fill, HostCall, EventRecord, ChildGraph>;

}  // namespace lanewise::runtime
