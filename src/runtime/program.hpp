#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "gpu/gpu.hpp"
#include "load/binary.hpp"
#include "load/compile.hpp"

namespace lanewise::runtime {

// The executable to profile, found or built, and the card to run it on.
class Program {
 public:
  // `inputs` are one executable, or sources with any objects and libraries. Throws where it could not be run.
  Program(const std::vector<std::string>& inputs, const std::optional<std::string>& chosen_gpu,
          const load::BuildOptions& build);

  const std::string& executable() const { return executable_; }
  const std::string& gpu_name() const { return gpu_name_; }  // or its file's whole path
  const gpu::Gpu& gpu() const { return gpu_; }

  // Fills the cache with the first kernels, which hides nvdisasm's slow start behind the program's own.
  void prefetch() const;

 private:
  void choose_gpu(const std::optional<std::string>& chosen);
  void inspect(const std::string& name);

  std::optional<TemporaryFolder> scratch_;
  std::string executable_, gpu_name_;
  gpu::Gpu gpu_;
  std::optional<FileContents> file_;
  std::vector<load::FatBinary> code_;
};

}  // namespace lanewise::runtime
