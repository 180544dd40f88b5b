#include "exec/texture/texel_traffic.hpp"

#include <algorithm>

#include "exec/worker.hpp"

namespace lanewise::exec {

const Texture& TexelTraffic::texture(std::uint32_t handle, std::uint32_t lane) {
  if (texture_ != nullptr && handle == handle_) return *texture_;
  const Launch& launch = state(warp_).worker->launch();
  const auto is_allocated = [&](const TextureLevel& level) {
    const std::byte* last =
        level.at(std::int64_t{level.size[0]} * texture_->texel_bytes() - 1, level.size[1] - 1, level.size[2] - 1);
    const std::optional<Allocation> home = launch.memory.containing(reinterpret_cast<std::uint64_t>(level.start));
    if (home) state(warp_).worker->note_use(*home, kind_);
    return home && reinterpret_cast<std::uint64_t>(last) - home->address < home->bytes;
  };
  handle_ = handle;
  texture_ = launch.textures != nullptr ? launch.textures->find(handle) : nullptr;
  if (texture_ == nullptr || !std::ranges::all_of(texture_->levels, is_allocated))
    state(warp_).fault(FaultKind::kTrap, op_.instruction, LaneMask{1} << lane,
                       texture_ == nullptr ? "uses a texture or surface object that does not exist"
                                           : "uses a texture or surface whose memory has been freed");
  return *texture_;
}

void TexelTraffic::touch(const std::byte* texel) {
  if ((state(warp_).events & BlockObserver::kGlobalAccesses) == 0) return;
  const auto address = reinterpret_cast<std::uint64_t>(texel);
  const std::uint64_t sector = (address + state(warp_).worker->launch().memory.skew_at(address)) / kSectorBytes;
  if (sector_count_ == 0 || sectors_[sector_count_ - 1] != sector) sectors_[sector_count_++] = sector;
}

void TexelTraffic::report(LaneMask lanes) {
  if (sector_count_ == 0) return;
  std::sort(sectors_.begin(), sectors_.begin() + sector_count_);
  const std::span sectors(sectors_.begin(), std::unique(sectors_.begin(), sectors_.begin() + sector_count_));
  const std::uint64_t first_line = sectors.front() / 4;
  std::array<LineUse, kMostTexels> lines;
  std::size_t line_count = 0;
  for (const std::uint64_t sector : sectors) {
    const auto line = static_cast<std::uint32_t>(sector / 4 - first_line);
    if (line_count == 0 || lines[line_count - 1].line != line) lines[line_count++] = {line, 0};
    lines[line_count - 1].sectors |= 1U << sector % 4;
  }
  const WarpState& warp = state(warp_);
  constexpr std::uint32_t kLanesPerCycle = 4;
  const Access access{op_.instruction,
                      warp.index,
                      Space::kGlobal,
                      kind_,
                      texture_->texel_bytes(),
                      lanes,
                      first_line * kLineBytes,
                      &warp.read(kZero),
                      first_line,
                      std::span(lines).first(line_count),
                      static_cast<std::uint32_t>(sectors.size()),
                      kWarpSize / kLanesPerCycle};
  warp.block->notify(BlockObserver::kGlobalAccesses, [&](BlockObserver& observer) { observer.accessed(access); });
}

}  // namespace lanewise::exec
