#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "base/kernel_name.hpp"
#include "runtime/preload/code.hpp"
#include "runtime/preload/work.hpp"
#include "runtime/settings.hpp"

namespace lanewise::runtime {

// Picks the launches to report, by ncu's rules.
class Selection {
 public:
  explicit Selection(const Settings& settings);

  void set_profiling(bool on) { profiling_ = on; }  // cudaProfilerStart and cudaProfilerStop
  bool takes(Function& function, const KernelLaunch& launch);
  bool has_had_enough() const;

 private:
  using Group = std::tuple<std::string, Dim3, Dim3, std::uint32_t>;

  const Settings& settings_;
  KernelFilter filter_;
  bool profiling_;
  std::uint64_t launches_ = 0, taken_ = 0;
  std::map<Group, std::uint64_t> matches_;
};

}  // namespace lanewise::runtime
