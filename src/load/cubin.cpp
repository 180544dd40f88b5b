#include "load/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/file.hpp"

namespace lanewise::load {
namespace {

constexpr std::string_view kCodePrefix = ".text.";
constexpr std::string_view kConstantPrefix = ".nv.constant";
constexpr std::uint8_t kEntryPointMark = 0x10;  // in st_other
constexpr std::uint32_t kReservedSharedBytes = 1024;
constexpr std::uint32_t kMaxParameterBytes = 32768;

// The records of .nv.info that matter here, under cuobjdump's names less EIATTR_.
enum class InfoAttribute : std::uint8_t {
  kMaxThreads = 0x05,
  kParamCbank = 0x0a,
  kReqNtid = 0x10,
  kFrameSize = 0x11,
  kMinStackSize = 0x12,
  kKparamInfo = 0x17,
  kRegCount = 0x2f,
  kCtaPerCluster = 0x3d,
  kKparamInfoV2 = 0x45,
  kNumBarriers = 0x4c,
};

struct InfoRecord {
  InfoAttribute attribute;
  std::uint16_t value;
  std::span<const std::byte> payload;
};

std::vector<InfoRecord> info_records(std::span<const std::byte> section) {
  struct Header {
    std::uint8_t format;
    InfoAttribute attribute;
    std::uint16_t value;
  };
  constexpr std::uint8_t kFormatWithPayload = 4;
  std::vector<InfoRecord> records;
  for (std::uint64_t at = 0; at < section.size(); at += sizeof(Header) + records.back().payload.size()) {
    const auto header = read_at<Header>(section, at);
    records.push_back({header.attribute, header.value,
                       slice(section, at + sizeof header, header.format == kFormatWithPayload ? header.value : 0)});
  }
  return records;
}

void add_parameter(Kernel& kernel, const InfoRecord& record) {
  const auto ordinal = read_at<std::uint16_t>(record.payload, 4);
  const auto word = read_at<std::uint32_t>(record.payload, 8);
  if (ordinal >= kernel.parameters.size()) kernel.parameters.resize(ordinal + 1);
  kernel.parameters[ordinal] = {read_at<std::uint16_t>(record.payload, 6),
                                record.attribute == InfoAttribute::kKparamInfo ? word >> 18 : word & 0xffff};
}

void apply_kernel_info(Kernel& kernel, std::span<const std::byte> section) {
  for (const InfoRecord& record : info_records(section)) {
    switch (record.attribute) {
      case InfoAttribute::kMaxThreads: kernel.max_block = read_at<Dim3>(record.payload, 0); break;
      case InfoAttribute::kReqNtid: kernel.required_block = read_at<Dim3>(record.payload, 0); break;
      case InfoAttribute::kCtaPerCluster: kernel.required_cluster = read_at<Dim3>(record.payload, 0); break;
      case InfoAttribute::kNumBarriers: kernel.barriers = record.value & 0xff; break;
      case InfoAttribute::kKparamInfo:
      case InfoAttribute::kKparamInfoV2: add_parameter(kernel, record); break;
      case InfoAttribute::kParamCbank:
        kernel.parameter_offset = read_at<std::uint16_t>(record.payload, 4);
        kernel.parameter_bytes = read_at<std::uint16_t>(record.payload, 6);
        break;
      default: break;
    }
  }
  for (const Parameter& parameter : kernel.parameters)
    if (parameter.offset + parameter.bytes > std::min(kernel.parameter_bytes, kMaxParameterBytes))
      throw bad_input("the cubin is damaged: a parameter of {} lies outside its parameter space", kernel.name);
}

class CubinParser {
 public:
  explicit CubinParser(std::span<const std::byte> image) : elf_(image), symbols_(elf_.symbols(SHT_SYMTAB)) {
    if (elf_.machine != EM_CUDA) throw bad_input("the ELF file is not a cubin");
  }

  CubinContents parse() && {
    contents_.sm_version = cubin_sm_version(elf_);
    read_compiler_version();
    read_functions();
    read_kernel_resources();
    read_call_graph();
    read_data();
    return std::move(contents_);
  }

 private:
  const ElfSymbol& symbol(std::uint32_t index) const {
    if (index >= symbols_.size()) throw bad_input("the cubin is damaged: it refers to a symbol that it lacks");
    return symbols_[index];
  }

  void read_compiler_version() {
    std::string_view text = elf_.text_of(".note.nv.tkinfo");
    const std::size_t mark = text.find(", V");  // "release 13.0, V13.0.88"
    if (mark == std::string_view::npos) return;
    text.remove_prefix(mark + 3);
    contents_.compiler_version = text.substr(0, text.find_first_not_of("0123456789."));
  }

  void read_functions() {
    std::map<std::uint32_t, std::uint32_t> symbol_of_section;
    for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
      const ElfSymbol& own = symbols_[index];
      if (own.type == STT_FUNC && own.value == 0 && elf_.sections[own.section].name.starts_with(kCodePrefix))
        symbol_of_section.emplace(own.section, index);
    }
    for (const auto& [section_index, symbol_index] : symbol_of_section) {
      const ElfSection& section = elf_.sections[section_index];
      const std::string name(section.name.substr(kCodePrefix.size()));
      function_of_section_[section_index] = contents_.functions.size();
      contents_.functions.push_back({name, symbol_index, section.size});
      if ((symbols_[symbol_index].other & kEntryPointMark) == 0) continue;
      kernel_of_section_[section_index] = contents_.kernels.size();
      // Older cubins keep these two in the section's header; a record of .nv.info replaces them.
      contents_.kernels.push_back({.name = name,
                                   .registers = section.info >> 24,
                                   .barriers = static_cast<std::uint32_t>(section.flags >> 20 & 0x1f)});
    }
  }

  Kernel* kernel_in(std::uint32_t section) {
    const auto found = kernel_of_section_.find(section);
    return found != kernel_of_section_.end() ? &contents_.kernels[found->second] : nullptr;
  }

  void read_kernel_resources() {
    // From Hopper on, a linked kernel's shared section begins with the part that the driver reserves.
    const std::uint64_t reserved = contents_.sm_version >= 90 && elf_.type == ET_EXEC ? kReservedSharedBytes : 0;
    for (const ElfSection& section : elf_.sections) {
      if (section.name == ".nv.info") apply_module_info(section.contents);
      Kernel* kernel = kernel_in(section.info);
      if (kernel == nullptr) continue;
      if (section.name.starts_with(".nv.info.")) apply_kernel_info(*kernel, section.contents);
      if (section.name.starts_with(".nv.shared."))
        kernel->static_shared_bytes = section.size >= reserved ? section.size - reserved : section.size;
    }
  }

  void apply_module_info(std::span<const std::byte> section) {
    constexpr std::uint32_t kUnbounded = 0xffffffff;  // recursion
    for (const auto& [attribute, value, payload] : info_records(section)) {
      const bool of_stack = attribute == InfoAttribute::kFrameSize || attribute == InfoAttribute::kMinStackSize;
      if (!of_stack && attribute != InfoAttribute::kRegCount) continue;
      const ElfSymbol& function = symbol(read_at<std::uint32_t>(payload, 0));
      Kernel* kernel = function.value == 0 ? kernel_in(function.section) : nullptr;
      const auto amount = read_at<std::uint32_t>(payload, 4);
      if (kernel == nullptr || amount == kUnbounded) continue;
      std::uint32_t& figure = of_stack ? kernel->stack_bytes : kernel->registers;
      figure = std::max(figure, amount);
    }
  }

  // The section holds pairs of symbols, in groups that a pair (0, -n) opens.
  void read_call_graph() {
    enum Group : std::int32_t { kDirectCalls = -1, kAddressTaken = -2, kIndirectCallers = -3 };
    const ElfSection* graph = elf_.section(".nv.callgraph");
    if (graph == nullptr) return;
    std::vector<std::uint32_t> address_taken;
    std::int32_t group = 0;
    for (std::uint64_t at = 0; at < graph->contents.size(); at += 8) {
      const auto first = read_at<std::uint32_t>(graph->contents, at);
      const auto second = read_at<std::int32_t>(graph->contents, at + 4);
      if (first == 0) {
        group = second;
      } else if (group == kDirectCalls) {
        add_call(first, second);
      } else if (group == kAddressTaken) {
        address_taken.push_back(first);
      } else if (group == kIndirectCallers) {
        for (const std::uint32_t callee : address_taken) add_call(first, callee);
      }
    }
  }

  void add_call(std::uint32_t caller_symbol, std::uint32_t callee_symbol) {
    const auto caller = function_of_section_.find(symbol(caller_symbol).section);
    const auto callee = function_of_section_.find(symbol(callee_symbol).section);
    if (caller == function_of_section_.end() || callee == function_of_section_.end()) return;
    if (kernel_in(callee->first) == nullptr) contents_.functions[caller->second].callees.push_back(callee->second);
  }

  std::optional<DataSection> data_section(const ElfSection& section) const {
    DataSection data{.bytes = section.size, .initial = {section.contents.begin(), section.contents.end()}};
    if (section.name == ".nv.global" || section.name == ".nv.global.init") return data;
    if (!section.name.starts_with(kConstantPrefix)) return std::nullopt;
    const std::string_view rest = section.name.substr(kConstantPrefix.size());
    int bank = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), bank);
    if (bank == 0) return std::nullopt;  // the launch fills it
    data.constant_bank = bank;
    if (const std::size_t dot = rest.find('.'); dot != std::string_view::npos) data.owner = rest.substr(dot + 1);
    return data;
  }

  void read_data() {
    std::map<std::uint32_t, DataSection> by_section;
    for (std::uint32_t index = 0; index < elf_.sections.size(); ++index)
      if (std::optional<DataSection> data = data_section(elf_.sections[index])) by_section[index] = std::move(*data);

    std::set<std::string_view> taken;
    int repeats = 0;
    for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
      const ElfSymbol& variable = symbols_[index];
      const auto data = by_section.find(variable.section);
      if (data == by_section.end()) continue;
      if (variable.value > data->second.bytes || variable.size > data->second.bytes - variable.value)
        throw bad_input("the cubin is damaged: {} lies outside its section", variable.name);
      const std::string_view name = variable.type == STT_SECTION ? elf_.sections[variable.section].name : variable.name;
      // Linking can bring together private variables of one name; nvdisasm tells them apart in this way.
      variable_names_[index] = taken.insert(name).second ? std::string(name) : fmt::format("{}__{}", name, repeats++);
      if (variable.type != STT_SECTION)
        data->second.variables.push_back({variable_names_[index], variable.value, variable.size});
    }

    for (std::uint32_t index = 0; index < elf_.sections.size(); ++index) {
      const ElfSection& section = elf_.sections[index];
      const auto data = by_section.find(section.info);
      if ((section.type != SHT_REL && section.type != SHT_RELA) || data == by_section.end()) continue;
      for (const ElfRelocation& entry : elf_.relocations(index))
        data->second.relocations.push_back(relocation(entry, data->second, section.type == SHT_REL));
    }
    for (auto& [index, data] : by_section) contents_.data.push_back(std::move(data));
  }

  Relocation relocation(const ElfRelocation& entry, const DataSection& data, bool addend_in_place) const {
    const ElfSymbol& target = symbol(entry.symbol);
    const auto in_place = read_at<std::int64_t>(data.initial, entry.offset);
    Relocation relocation{entry.offset, std::string(target.name), addend_in_place ? in_place : entry.addend};
    if (const auto variable = variable_names_.find(entry.symbol); variable != variable_names_.end()) {
      relocation.symbol = variable->second;
    } else if (const auto code = function_of_section_.find(target.section); code != function_of_section_.end()) {
      relocation.symbol = contents_.functions[code->second].name;
      relocation.addend += static_cast<std::int64_t>(target.value);
    }
    return relocation;
  }

  ElfFile elf_;
  std::vector<ElfSymbol> symbols_;
  std::map<std::uint32_t, std::size_t> function_of_section_, kernel_of_section_;
  std::map<std::uint32_t, std::string> variable_names_;
  CubinContents contents_;
};

}  // namespace

int cubin_sm_version(const ElfFile& cubin) {
  constexpr int kAbiWithShiftedFlags = 8;
  return static_cast<int>((cubin.abi_version >= kAbiWithShiftedFlags ? cubin.flags >> 8 : cubin.flags) & 0xff);
}

CubinContents parse_cubin(std::span<const std::byte> image) { return CubinParser(image).parse(); }

}  // namespace lanewise::load
