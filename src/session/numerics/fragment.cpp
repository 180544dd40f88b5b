#include "session/numerics/fragment.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/error.hpp"
#include "isa/sass/parse.hpp"
#include "isa/sass/properties.hpp"
#include "load/listing_module.hpp"
#include "measure/numerics/float_code.hpp"

namespace lanewise::session {
namespace {

struct RegisterRoles {
  std::set<sass::RegisterId> inputs;
  std::map<sass::RegisterId, int> outputs;  // with their words
  int count = 0;
};

RegisterRoles roles_in(const sass::Code& code) {
  RegisterRoles roles;
  std::set<sass::RegisterId> written;
  for (const sass::Instruction& instruction : code.instructions) {
    const sass::RegisterUse use = sass::registers_used(instruction, code.sm_version);
    for (const sass::RegisterId id : use.reads) {
      if (id < sass::kFirstPredicate && !written.contains(id)) roles.inputs.insert(id);
      roles.outputs.erase(id);
    }
    for (const sass::RegisterId id : use.writes) {
      written.insert(id);
      roles.outputs.erase(id);
    }
    if (const auto format = measure::result_format(instruction);
        format && !use.writes.empty() && use.writes.front() < sass::kFirstUniformRegister)
      roles.outputs[use.writes.front()] = format == exec::kF64 ? 2 : 1;
  }
  written.insert(roles.inputs.begin(), roles.inputs.end());
  for (const sass::RegisterId id : written) roles.count = id < sass::kFirstUniformRegister ? id + 1 : roles.count;
  return roles;
}

}  // namespace

Subject complete_fragment(const Subject& fragment) {
  sass::Code code = *fragment.module->code(*fragment.kernel);
  std::erase_if(code.instructions, [](const sass::Instruction& one) {
    return sass::opcode(one).flow == sass::Flow::kExit && sass::is_unconditional(one);
  });
  for (const sass::Instruction& instruction : code.instructions)
    if (sass::opcode(instruction).has_target())
      throw unsupported("a fragment can be run only if it has no branch, and this has `{}`", instruction.text);

  const RegisterRoles roles = roles_in(code);
  Subject whole = fragment;
  std::vector<sass::Instruction> instructions;
  const auto add = [&](const std::string& text) { instructions.push_back(sass::parse_instruction(text)); };
  std::uint32_t offset = (fragment.kernel->parameter_bytes + 7) / 8 * 8;
  const auto load = [&](int id) {
    const bool is_uniform = id >= sass::kFirstUniformRegister;
    add(fmt::format("{}{}, c[0x0][{:#x}]", is_uniform ? "ULDC UR" : "MOV R", id % sass::kFirstUniformRegister,
                    fragment.kernel->parameter_offset + offset));
    offset += 4;
  };
  for (const sass::RegisterId id : roles.inputs) {
    offset += offset / 4 % 2 != id % 2U ? 4 : 0;  // Pairs stay aligned.
    whole.parameter_names[offset] =
        fmt::format("{}R{}", id >= sass::kFirstUniformRegister ? "U" : "", id % sass::kFirstUniformRegister);
    load(id);
  }
  instructions.insert(instructions.end(), code.instructions.begin(), code.instructions.end());
  offset = (offset + 7) / 8 * 8;
  const int pointer = (roles.count + 1) / 2 * 2;
  for (const auto& [id, words] : roles.outputs) {
    whole.parameter_names[offset] = fmt::format("R{}", id);
    load(pointer);
    load(pointer + 1);
    add(fmt::format("{}.E{} [R{}{}], R{}", code.sm_version >= 50 ? "STG" : "ST", words == 2 ? ".64" : "", pointer,
                    code.sm_version >= 80 ? ".64" : "", id));
  }
  add("EXIT");
  code.instructions = std::move(instructions);

  whole.module = load::listing_module(
      {.name = fragment.kernel->name, .architecture = fragment.arch, .whole = true, .code = std::move(code)});
  whole.kernel = &whole.module->kernels.front();
  return whole;
}

}  // namespace lanewise::session
