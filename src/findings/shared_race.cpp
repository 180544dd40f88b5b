#include <fmt/core.h>

#include "base/wording.hpp"
#include "findings/rules.hpp"

namespace lanewise::findings {

Flaws shared_race(const Observation& seen) {
  Instructions racing;
  for (const auto& [instruction, race] : seen.races) racing.push_back(instruction);

  Flaws flaws;
  for (const Instructions& line : seen.by_line(racing)) {
    const measure::Race& race = seen.races.at(line.front());
    const results::ListedInstruction& other = seen.listing.instructions[race.other.instruction];
    const std::string place =
        other.line != 0 ? fmt::format("line {}", other.line) : fmt::format("offset {:#06x}", other.offset);
    const auto thread = [&](const measure::RacingAccess& access) {
      return position_text(seen.launch.block.position(access.thread));
    };
    flaws.push_back(
        {line,
         fmt::format(
             "Thread {} of block {} {} shared memory that thread {} writes at {}, with no barrier between them.",
             thread(race.blamed), position_text(seen.launch.grid.position(race.block)),
             race.blamed.writes ? "writes" : "reads", thread(race.other), place),
         race.is_within_warp()
             ? "Put __syncwarp() between the two accesses: the lanes of a warp need not run in step."
             : "Put __syncthreads() between the two accesses. In a loop, the next trip's write needs one too."});
  }
  return flaws;
}

}  // namespace lanewise::findings
