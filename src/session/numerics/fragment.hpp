#pragma once

#include "session/analyze/subject.hpp"

namespace lanewise::session {

// A straight run of instructions made into a whole kernel. The registers that it reads before it sets them become
// parameters, and the floating-point results that it leaves in registers are stored.
Subject complete_fragment(const Subject& fragment);

}  // namespace lanewise::session
