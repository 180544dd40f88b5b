#pragma once

#include "findings/observation.hpp"

// Each rule has a file of its name.
namespace lanewise::findings {

Flaws uncoalesced_access(const Observation& seen);
Flaws bank_conflict(const Observation& seen);
Flaws narrow_access(const Observation& seen);
Flaws local_memory(const Observation& seen);
Flaws divergence(const Observation& seen);
Flaws low_occupancy(const Observation& seen);
Flaws partial_wave(const Observation& seen);
Flaws double_promotion(const Observation& seen);
Flaws slow_division(const Observation& seen);
Flaws atomic_contention(const Observation& seen);
Flaws shared_race(const Observation& seen);

// The rules for the executor's faults share kernel_error.cpp.
std::string_view rule_for(exec::FaultKind kind);
Flaws kernel_errors(const Observation& seen, exec::FaultKind kind);

}  // namespace lanewise::findings
