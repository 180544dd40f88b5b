#pragma once

#include <cuda_runtime_api.h>

namespace lanewise::runtime {

// Thrown where CUDA would return an error to the program.
struct Refusal {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Refusal{otherwise};
}

// What a pointer argument leads to.
template <class Value>
Value& at(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// For a result that the caller may decline with null.
template <class Place, class Value>
void set_if_wanted(Place* place, const Value& value) {
  if (place != nullptr) *place = value;
}

}  // namespace lanewise::runtime
