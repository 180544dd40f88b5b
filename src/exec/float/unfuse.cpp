#include "exec/float/unfuse.hpp"

#include "exec/float/families.hpp"

namespace lanewise::exec {

Unfusing::Unfusing(Program& program, std::span<const std::uint32_t> instructions) {
  std::vector<Twins> all = single_twins();
  all.push_back(double_twins());
  for (const Twins& twins : half_twins()) all.push_back(twins);
  for (const std::uint32_t instruction : instructions)
    for (std::uint32_t at = program.entries[instruction].first_op; at < program.entries[instruction + 1].first_op; ++at)
      for (const Twins& twins : all)
        if (program.ops[at].run == twins.fused)
          replaced_.emplace_back(&program.ops[at], std::exchange(program.ops[at].run, twins.unfused));
}

Unfusing::~Unfusing() {
  for (const auto& [op, fused] : replaced_) op->run = fused;
}

}  // namespace lanewise::exec
