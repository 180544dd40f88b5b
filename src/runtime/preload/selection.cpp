#include "runtime/preload/selection.hpp"

#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {

Selection::Selection(const Settings& settings)
    : settings_(settings),
      filter_(kernel_filter(settings.kernel_pattern, settings.kernel_name_base)),
      profiling_(settings.profile_from_start) {}

bool Selection::takes(Function& function, const KernelLaunch& launch) {
  if (!profiling_ || launches_++ < settings_.launch_skip_before_match) return false;
  if (!function.selected) {
    function.selected = filter_(function.name);
    if (!*function.selected) journal().append({EntryKind::kUnmatched, function.name});
  }
  if (!*function.selected) return false;
  Group group;
  if (settings_.filter_mode == "per-kernel") std::get<std::string>(group) = function.name;
  if (settings_.filter_mode == "per-launch-config")
    group = {function.name, launch.grid, launch.block, launch.shared_bytes};
  const std::uint64_t earlier = matches_[group]++;
  const bool taken = earlier >= settings_.launch_skip && earlier - settings_.launch_skip < settings_.launch_count;
  taken_ += taken ? 1 : 0;
  return taken;
}

bool Selection::has_had_enough() const { return settings_.filter_mode == "global" && taken_ == settings_.launch_count; }

}  // namespace lanewise::runtime
