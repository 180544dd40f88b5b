#include "session/numerics/float_kernel.hpp"

#include <fmt/core.h>

#include "base/kernel_name.hpp"
#include "base/scan.hpp"
#include "isa/sass/properties.hpp"
#include "measure/numerics/float_code.hpp"
#include "measure/numerics/origins.hpp"
#include "results/make_listing.hpp"
#include "session/analyze/names.hpp"

namespace lanewise::session {
namespace {

constexpr std::string_view kUsesHeap = "allocates or frees memory";

// Mangled names of file-local kernels differ from build to build.
std::shared_ptr<const sass::Code> find_unfused_build(const load::Kernel& kernel, const NumericsOptions& options) {
  const std::string signature = demangled(kernel.name);
  for (const auto& module : options.unfused_builds)
    for (const load::Kernel& other : module->kernels)
      if (demangled(other.name) == signature) return module->code(other);
  return nullptr;
}

// "p[2*i + 1]", where a load's address is a parameter and a whole number of elements.
std::optional<std::string> element_text(const DeepStudy& deep, std::uint32_t load, int at_word,
                                        std::int64_t element_bytes) {
  const sass::Operand* address = sass::find_operand(deep.study.flow.instruction(load), sass::OperandKind::kAddress);
  if (address == nullptr) return std::nullopt;
  const sass::Polynomial place = deep.values.of(load, *address) + sass::Polynomial(4 * at_word);
  const Parameter* base = nullptr;
  sass::Polynomial index;
  for (const auto& [product, coefficient] : place.terms()) {
    const Parameter* parameter = product.size() == 1 && coefficient == 1 ? deep.parameter_of(product.front()) : nullptr;
    if (parameter != nullptr && parameter->is_pointer) {
      base = parameter;
      continue;
    }
    sass::Polynomial term(coefficient / element_bytes);
    for (const sass::Atom atom : product) term = term * sass::Polynomial(atom);
    index = index + term;
  }
  if (base == nullptr) return std::nullopt;
  const Names names(deep);
  const bool is_plain =
      base->scalar && base->scalar->bytes == element_bytes && base->type.find_first_of("234") == std::string::npos;
  return fmt::format("{}[{}]", base->name, is_plain && names.is_nameable(index) ? names.value(index) : "...");
}

std::string factor_text(const DeepStudy& deep, std::uint32_t instruction, const sass::Operand& factor,
                        exec::Format format) {
  const sass::Dataflow& flow = deep.study.flow;
  const measure::Source source = measure::source_of(flow, instruction, factor);
  if (source.writer && flow.row(*source.writer).access == sass::MemoryKind::kLoad) {
    const int at_word = source.operand->index - flow.instruction(*source.writer).operands[0].index;
    if (auto element = element_text(deep, *source.writer, at_word, format.width / 8)) return *element;
  }
  std::string text = Names(deep).source(instruction, &factor - flow.instruction(instruction).operands.data());
  return text.starts_with('-') && factor.negated ? text.substr(1) : text;
}

}  // namespace

FloatKernel::FloatKernel(std::shared_ptr<const load::Module> module, const load::Kernel& kernel, exec::Program& lowered,
                         const NumericsOptions& options)
    : program(lowered),
      subject(options.lone_kernel != nullptr ? *options.lone_kernel
                                             : Subject{.module = std::move(module), .kernel = &kernel}),
      study(subject),
      deep(study),
      listing(results::make_listing(subject.kernel->name, *study.code)),
      unfused_build(find_unfused_build(*subject.kernel, options)),
      origins(measure::find_origins(study.flow, study.idioms, *listing, unfused_build.get())),
      plan(measure::plan_steps(program, study.flow, study.idioms, origins)),
      depends_on_order(program.may_wait_on_blocks) {
  for (std::uint32_t at = 0; at < study.flow.size(); ++at) {
    const sass::Opcode& row = study.flow.row(at);
    depends_on_order |= row.access == sass::MemoryKind::kAtomic && sass::is_global_access(row);
    const sass::Instruction& instruction = study.flow.instruction(at);
    if (scan::is_one_of(row.base, "SUST SUATOM SURED")) irreversible_step = "writes to a surface";
    if (scan::is_one_of(instruction.mnemonic, "UTMASTG UTMAREDG") ||
        (instruction.mnemonic.starts_with("UBLK") && sass::modifier_among(instruction, "G S") == "G"))
      irreversible_step = "writes with the tensor copy engine";
    for (const sass::Operand& operand : instruction.operands)
      if (scan::is_one_of(operand.name, "malloc free")) irreversible_step = kUsesHeap;
  }
  for (const load::DataSection& data : subject.module->data)
    for (const load::Relocation& relocation : data.relocations)
      if (program.has_side_channels && scan::is_one_of(relocation.symbol, "malloc free")) irreversible_step = kUsesHeap;
}

std::string FloatKernel::product_text(std::uint32_t instruction) const {
  const measure::Sum sum = *measure::sum_of(study.flow.instruction(instruction));
  return fmt::format("{} * {}", factor_text(deep, instruction, *sum.a, sum.format),
                     factor_text(deep, instruction, *sum.b, sum.format));
}

}  // namespace lanewise::session
