#pragma once

#include <string_view>

namespace lanewise::results {

struct Rule {
  std::string_view name;
  std::string_view summary;
};

inline constexpr Rule kRules[] = {
    {"uncoalesced-access", "A warp's global access touches more sectors than its bytes need"},
    {"bank-conflict", "A warp's shared access takes more passes than its bytes need"},
    {"narrow-access", "Neighbouring accesses of a thread could be one wider access"},
    {"local-memory", "A spill or an indexed array lives in local memory"},
    {"divergence", "The lanes of a warp take different paths"},
    {"low-occupancy", "Few warps fit on an SM"},
    {"partial-wave", "The grid leaves SMs idle"},
    {"double-promotion", "A float expression is computed in double"},
    {"slow-division", "A division takes a long sequence of instructions"},
    {"atomic-contention", "Atomics queue at the same address"},
    {"fma-contraction", "The compiler's fusing of a multiply and an add changes a result"},
    {"misaligned-access", "An address is no multiple of the access's size"},
    {"out-of-bounds", "An access lies outside its allocation"},
    {"invalid-launch", "The GPU would refuse the launch"},
    {"shared-race", "Threads share memory with no barrier between them"},
    {"stack-overflow", "A thread's stack is too small"},
    {"bad-jump", "A call or branch leads outside the code"},
    {"trap", "The kernel traps"},
    {"assertion", "A device assertion fails"},
    {"deadlock", "Threads wait for each other for ever"},
    {"instruction-limit", "A warp runs past the instruction limit"},
};

}  // namespace lanewise::results
