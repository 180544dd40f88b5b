#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/executor.hpp"
#include "load/module.hpp"

namespace lanewise::session {

// A kernel that is ready to run.
struct LinkedKernel {
  exec::Program program;
  std::vector<exec::ConstantBanks> banks;  // for each section; bank 0 is set at each launch
};

// A module whose data has its place in device memory.
class LinkedModule {
 public:
  LinkedModule(std::shared_ptr<const load::Module> module, exec::Memory& memory, std::uint64_t code_address);
  ~LinkedModule();
  LinkedModule(const LinkedModule&) = delete;
  LinkedModule& operator=(const LinkedModule&) = delete;

  static constexpr std::uint64_t kBytesPerFunction = 1 << 24;

  const load::Module& module() const { return *module_; }
  const std::shared_ptr<const load::Module>& shared_module() const { return module_; }
  std::optional<std::span<std::byte>> variable(std::string_view name) const;
  std::span<const std::string> missing_functions() const { return missing_; }

  // Decodes and lowers it on first use.
  LinkedKernel& kernel(const load::Kernel& kernel);

 private:
  std::uint64_t address_of(std::string_view symbol);

  std::shared_ptr<const load::Module> module_;
  exec::Memory& memory_;
  std::vector<std::span<std::byte>> sections_;  // parallel to the module's data
  std::map<std::string, std::span<std::byte>, std::less<>> variables_;
  std::map<std::string, std::uint64_t, std::less<>> functions_;
  std::vector<std::string> missing_;
  std::map<const load::Kernel*, LinkedKernel> kernels_;
};

}  // namespace lanewise::session
