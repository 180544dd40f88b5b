#include "session/linked_module.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace lanewise::session {

LinkedModule::LinkedModule(std::shared_ptr<const load::Module> module, exec::Memory& memory, std::uint64_t code_address)
    : module_(std::move(module)), memory_(memory) {
  for (const std::string& function : module_->functions) functions_[function] = code_address += kBytesPerFunction;
  for (const load::DataSection& section : module_->data) {
    auto* const start = static_cast<std::byte*>(memory.allocate(section.bytes, exec::MemoryKind::kModule));
    if (start == nullptr) throw bad_input("{} bytes of device variables do not fit in the GPU's memory", section.bytes);
    sections_.emplace_back(start, section.bytes);
    std::copy_n(section.initial.begin(), std::min<std::size_t>(section.initial.size(), section.bytes), start);
    for (const load::Variable& variable : section.variables)
      if (variable.offset <= section.bytes && variable.bytes <= section.bytes - variable.offset)
        variables_[variable.name] = {start + variable.offset, variable.bytes};
  }
  for (std::size_t at = 0; at < sections_.size(); ++at)
    for (const load::Relocation& relocation : module_->data[at].relocations) {
      const std::uint64_t address = address_of(relocation.symbol) + relocation.addend;
      if (relocation.offset < sections_[at].size() && sections_[at].size() - relocation.offset >= sizeof address)
        std::memcpy(&sections_[at][relocation.offset], &address, sizeof address);
    }
}

LinkedModule::~LinkedModule() {
  for (const std::span<std::byte> section : sections_) memory_.release(section.data());
}

std::optional<std::span<std::byte>> LinkedModule::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::nullopt : std::optional(found->second);
}

std::uint64_t LinkedModule::address_of(std::string_view symbol) {
  if (const auto bytes = variable(symbol)) return reinterpret_cast<std::uint64_t>(bytes->data());
  if (const auto function = functions_.find(symbol); function != functions_.end()) return function->second;
  if (const auto supplied = exec::system_call_address(symbol)) return *supplied;
  missing_.emplace_back(symbol);
  return functions_[missing_.back()] = exec::missing_function_address(missing_.size() - 1);
}

LinkedKernel& LinkedModule::kernel(const load::Kernel& kernel) {
  if (const auto known = kernels_.find(&kernel); known != kernels_.end()) return known->second;
  const std::shared_ptr<const sass::Code> code = module_->code(kernel);
  const auto resolve = [&](std::string_view symbol) -> std::optional<std::uint64_t> {
    const bool is_own = std::any_of(code->sections.begin(), code->sections.end(),
                                    [&](const auto& section) { return section.name == symbol; });
    if (is_own || variables_.contains(symbol) || functions_.contains(symbol)) return address_of(symbol);
    return exec::system_call_address(symbol);
  };
  LinkedKernel linked{exec::lower(code, resolve)};
  for (const sass::Section& function : code->sections) {
    exec::ConstantBanks& banks = linked.banks.emplace_back();
    // What a kernel owns, the functions that it calls see too, unless they have their own.
    for (const std::string_view owner :
         {std::string_view{}, std::string_view{kernel.name}, std::string_view{function.name}})
      for (std::size_t at = 0; at < sections_.size(); ++at) {
        const load::DataSection& section = module_->data[at];
        const int bank = section.constant_bank.value_or(-1);
        if (section.owner == owner && bank >= 0 && bank < exec::kConstantBanks) banks[bank] = sections_[at];
      }
  }
  return kernels_.emplace(&kernel, std::move(linked)).first->second;
}

}  // namespace lanewise::session
