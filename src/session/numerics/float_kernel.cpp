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

// "p[2*i + 1]" or "v[i].y", where a load's address is a pointer parameter and an offset.
std::optional<std::string> element_text(const DeepStudy& deep, std::uint32_t load, int at_word) {
  const sass::Operand* address = sass::find_operand(deep.study.flow.instruction(load), sass::OperandKind::kAddress);
  if (address == nullptr) return std::nullopt;
  const sass::Polynomial place = deep.values.of(load, *address) + std::int64_t{4} * at_word;
  const auto base = std::ranges::find_if(deep.parameters, [&](const Parameter& parameter) {
    return parameter.is_pointer && std::ranges::any_of(place.terms(), [&](const auto& term) {
             return term.first.size() == 1 && deep.parameter_of(term.first.front()) == &parameter;
           });
  });
  if (base == deep.parameters.end()) return std::nullopt;
  const Names names(deep);
  const auto type = load::built_in_type(scan::trimmed(std::string_view(base->type).substr(0, base->type.find('*'))));
  if (!type || !names.is_nameable(place)) return base->name + "[...]";

  const std::int64_t bytes = std::int64_t{type->scalar.bytes} * type->lanes;
  sass::Polynomial index;
  for (const auto& [product, coefficient] : place.terms()) index.add(product, coefficient / bytes);
  const std::int64_t within = place.coefficient({}) % bytes / type->scalar.bytes;
  const bool has_component = type->lanes > 1 && type->scalar.bytes >= 4 && within >= 0 && within < 4;
  return fmt::format("{}[{}]{}", base->name, names.value(index), has_component ? std::string{'.', "xyzw"[within]} : "");
}

std::string factor_text(const DeepStudy& deep, std::uint32_t instruction, const sass::Operand& factor,
                        exec::Format format) {
  const sass::Dataflow& flow = deep.study.flow;
  const measure::Source source = measure::source_of(flow, instruction, factor);
  if (source.writer && flow.row(*source.writer).access == sass::MemoryKind::kLoad) {
    const int at_word = source.operand->index - flow.instruction(*source.writer).operands[0].index;
    if (auto element = element_text(deep, *source.writer, at_word)) return *element;
  }
  if (const double literal = measure::literal_magnitude(flow, instruction, &factor, format); literal != 0)
    return fmt::format("{:.7g}", literal);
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
      depends_on_order(program.may_wait_on_blocks || program.talks_across_blocks) {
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
