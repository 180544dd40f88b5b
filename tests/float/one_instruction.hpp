#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "exec/program.hpp"
#include "isa/sass/parse.hpp"

namespace lanewise::exec {

// Runs one arithmetic instruction on a warp of its own.
class OneInstruction {
 public:
  explicit OneInstruction(std::string_view text, int sm_version = 90)
      : program_(
            lower(std::make_shared<sass::Code>(sass::Code{sm_version, {{"test"}}, {sass::parse_instruction(text)}}),
                  [](std::string_view) { return std::nullopt; })),
        constants_(program_.constants.size()),
        registers_(kFirstRegister / sizeof(Lanes) + sass::kZeroRegister) {
    for (std::size_t at = 0; at < constants_.size(); ++at) constants_.rbegin()[at].fill(program_.constants[at].value);
    warp.registers = reinterpret_cast<std::byte*>(registers_.data());
    warp.constants_end = reinterpret_cast<const std::byte*>(constants_.data() + constants_.size());
    warp.predicates[Predicate::kTrue] = kAllLanes;
  }

  const std::vector<std::string>& refusals() const { return program_.refusals; }
  Lanes& r(int index) { return warp.write(word(kFirstRegister, index)); }

  // A value of up to 64 bits, in a pair of registers.
  void set(int index, std::uint32_t lane, std::uint64_t bits) {
    r(index)[lane] = static_cast<std::uint32_t>(bits);
    r(index + 1)[lane] = bits >> 32;
  }
  std::uint64_t get(int index, std::uint32_t lane) { return r(index)[lane] | std::uint64_t{r(index + 1)[lane]} << 32; }

  void run(LaneMask lanes = kAllLanes) {
    if (!refusals().empty()) throw std::runtime_error(refusals().front());
    for (std::uint32_t at = 0; at < program_.entries[1].first_op; ++at)
      program_.ops[at].run(program_.ops[at], warp, lanes);
  }

  Warp warp;

 private:
  Program program_;
  std::vector<Lanes> constants_, registers_;
};

}  // namespace lanewise::exec
