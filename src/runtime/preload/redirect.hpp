#pragma once

namespace lanewise::runtime {

// The stand-in's function of this name, or null.
void* entry_point(const char* name);

// Whether some part of the program was built with CUDA 12, where a few calls had other parameters.
bool built_with_cuda_12();
// Stops the program for such a call.
void require_cuda_13(const char* call);

}  // namespace lanewise::runtime
