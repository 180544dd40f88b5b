#pragma once

#include <mutex>
#include <optional>

#include "runtime/preload/card.hpp"
#include "runtime/preload/code.hpp"
#include "runtime/preload/streams.hpp"

// The state behind CUDA's entry points. Each part is made on first use and never destroyed, because programs call
// CUDA from the constructors and destructors of their globals.
namespace lanewise::runtime {

template <class State>
State& lasting() {
  static auto* const state = new State;
  return *state;
}

inline CodeRegistry& code() { return lasting<CodeRegistry>(); }
Card& card();
Streams& streams();

// This thread's, for cudaGetLastError.
cudaError_t& last_error();

std::optional<exec::Allocation> allocation_at(const void* address);
bool is_host_memory(const exec::Allocation& allocation);

std::recursive_mutex& context_mutex();

// The status for the exception being handled. Stops the program for any that is not a Refusal.
cudaError_t status_of_exception();

// Runs the body of an entry point that works even after a kernel has failed.
template <class Body>
cudaError_t query(const Body& body) noexcept {
  const std::lock_guard lock(context_mutex());
  try {
    body();
    return cudaSuccess;
  } catch (...) {
    return last_error() = status_of_exception();
  }
}

// Runs the body of any other.
template <class Body>
cudaError_t call(const Body& body) noexcept {
  return query([&] {
    card().require_sound();
    body();
  });
}

// For a hint that changes nothing here.
cudaError_t accept();

// There is one device.
inline void require_device(int ordinal) { require(ordinal == 0, cudaErrorInvalidDevice); }

}  // namespace lanewise::runtime
