#include "load/module.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "isa/sass/listing.hpp"
#include "load/cubin.hpp"
#include "load/disassembler.hpp"
#include "load/plain_path.hpp"

namespace lanewise::load {
namespace {

void append_section(sass::Code& code, sass::Code part) {
  code.sections.push_back({part.sections.at(0).name, static_cast<std::uint32_t>(code.instructions.size())});
  for (sass::Instruction& instruction : part.instructions) {
    if (instruction.location >= 0) instruction.location += static_cast<int>(code.locations.size());
    code.instructions.push_back(std::move(instruction));
  }
  for (sass::InlineStack& stack : part.locations)
    for (SourceLine& place : stack) place.file = original_path(place.file);
  std::ranges::move(part.locations, std::back_inserter(code.locations));
}

class CubinModule final : public Module {
 public:
  CubinModule(std::vector<std::byte> image, CubinContents contents)
      : disassembler_(std::move(image), std::move(contents.functions)) {
    sm_version = contents.sm_version;
    compiler_version = std::move(contents.compiler_version);
    kernels = std::move(contents.kernels);
    data = std::move(contents.data);
    for (const CubinFunction& function : disassembler_.functions()) {
      index_of_.emplace(function.name, functions.size());
      functions.push_back(function.name);
    }
    decoded_ = std::vector<Decoded>(functions.size());
  }

  std::shared_ptr<const sass::Code> code(const Kernel& kernel) const override {
    Decoded& decoded = decoded_[index_of_.at(kernel.name)];
    const std::lock_guard lock(decoded.mutex);
    if (decoded.code) return decoded.code;
    prepare({&kernel});
    sass::Code code{.sm_version = sm_version};
    for (const std::size_t function : with_callees({&kernel})) {
      std::vector<sass::Code> parts = sass::read_disassembly(disassembler_.take(function));
      if (parts.size() != 1) throw bad_input("nvdisasm's text for {} is not one function", functions[function]);
      append_section(code, std::move(parts.front()));
    }
    return decoded.code = std::make_shared<const sass::Code>(std::move(code));
  }

  void prepare(const std::vector<const Kernel*>& wanted) const override { disassembler_.prepare(with_callees(wanted)); }

 private:
  struct Decoded {
    std::mutex mutex;
    std::shared_ptr<const sass::Code> code;
  };

  std::vector<std::size_t> with_callees(const std::vector<const Kernel*>& roots) const {
    std::vector<std::size_t> found;
    std::set<std::size_t> known;
    const auto add = [&](std::size_t function) {
      if (known.insert(function).second) found.push_back(function);
    };
    for (const Kernel* kernel : roots) add(index_of_.at(kernel->name));
    for (std::size_t next = 0; next != found.size();)
      std::ranges::for_each(disassembler_.functions()[found[next++]].callees, add);
    return found;
  }

  mutable Disassembler disassembler_;
  mutable std::vector<Decoded> decoded_;
  std::map<std::string, std::size_t> index_of_;
};

}  // namespace

std::shared_ptr<const Module> read_cubin(std::vector<std::byte> image) {
  CubinContents contents = parse_cubin(image);
  return std::make_shared<CubinModule>(std::move(image), std::move(contents));
}

}  // namespace lanewise::load
