#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "gpu/gpu.hpp"
#include "load/module.hpp"
#include "session/analyze_options.hpp"

namespace lanewise::session {

// A kernel that was found in an input, and is not decoded yet.
struct Subject {
  std::string file;
  std::string arch;  // "sm_90a"
  std::shared_ptr<const load::Module> module;
  const load::Kernel* kernel = nullptr;
  std::shared_ptr<const gpu::Gpu> gpu;
  bool from_listing = false;
  std::string cannot_run;  // why, as a sentence; empty where it can
  std::vector<std::string> notes;
  // Text besides the files that line information names, in which the kernel may be declared.
  std::shared_ptr<const std::string> surroundings;
  bool generated = false;                                // `surroundings` is a wrapper
  std::map<std::uint32_t, std::string> parameter_names;  // by offset, in place of those declared or made up
};

struct Subjects {
  std::vector<Subject> kernels;    // in file order
  std::vector<std::string> notes;  // about the input as a whole
};

// The kernels in NVIDIA source, PTX, a binary or a listing that the options select. Source is compiled. Throws where
// the input holds none, whatever the filter. `contents` is null for an expression with no file.
Subjects find_subjects(const std::string& file, const FileContents* contents, const AnalyzeOptions& options);
Subjects find_subjects(const std::string& file, const AnalyzeOptions& options);

}  // namespace lanewise::session
