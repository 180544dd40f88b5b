#pragma once

#include <cstdint>
#include <string>

#include "base/fields.hpp"

namespace lanewise::runtime {

// What the command line asks of the runtime inside the profiled program. Fields are text, flags or whole numbers.
struct Settings {
  static constexpr std::uint64_t kAll = ~std::uint64_t{0};

  std::string gpu;
  std::string kernel_pattern, kernel_name_base = "function";
  std::string filter_mode = "global";  // what the two below count within: or "per-launch-config" or "per-kernel"
  std::uint64_t launch_skip = 0, launch_count = kAll;
  std::uint64_t launch_skip_before_match = 0;
  bool kill = false;
  bool profile_from_start = true;
  bool sample = false;
  bool keep_caches = false;
  bool check_races = false;
  std::string unfused_builds;  // for `numerics`: a folder, which may be empty, of cubins built with -fmad=false
  unsigned threads = 0;
  std::uint64_t instruction_limit = 0;
  LANEWISE_FIELDS(gpu, kernel_pattern, kernel_name_base, filter_mode, launch_skip, launch_count,
                  launch_skip_before_match, kill, profile_from_start, sample, keep_caches, check_races, unfused_builds,
                  threads, instruction_limit)
};

std::string pack(const Settings& settings);
Settings unpack_settings(const std::string& packed);

}  // namespace lanewise::runtime
