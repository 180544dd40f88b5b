#pragma once

#include <cuda.h>

#include "runtime/api/arguments.hpp"

namespace lanewise::runtime {

// The driver's error codes are the runtime's by number, but its calls leave the runtime's last error alone.
// Use it as DriverCall()(cudaSomething(...)).
class DriverCall {
 public:
  DriverCall() = default;
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall() { last_error() = before_; }

  CUresult operator()(cudaError_t status) const { return static_cast<CUresult>(status); }

 private:
  cudaError_t before_ = last_error();
};

template <class Body>
CUresult driver_call(const Body& body) {
  return DriverCall()(call(body));
}

// Leaves the logs that the options ask for empty.
void answer_jit_options(unsigned count, const CUjit_option* options, void** values);

// Passes on the failure of a runtime call.
inline void check(cudaError_t status) { require(status == cudaSuccess, status); }

inline void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline void* pointer_to(const void* pointer) { return const_cast<void*>(pointer); }

// The driver's form of a pointer to a result, as the runtime takes it. The two have one layout.
template <class Runtime, class Driver>
Runtime* as(Driver* place) {
  static_assert(sizeof(Runtime[1]) == sizeof(Driver[1]));
  return reinterpret_cast<Runtime*>(place);
}

}  // namespace lanewise::runtime
