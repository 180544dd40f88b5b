#include "runtime/preload/context.hpp"

#include <new>

#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

Card* made_card = nullptr;

[[gnu::destructor]] void note_lost_output() {
  if (made_card == nullptr || !made_card->has_unshown_output()) return;
  query([] {
    note(
        "The last kernels' printf output is lost, as it would be on the card: the program ends without "
        "cudaDeviceSynchronize.");
  });
}

}  // namespace

Card& card() { return made_card != nullptr ? *made_card : *(made_card = new Card(code())); }

Streams& streams() {
  static auto* const all = new Streams(card());
  return *all;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

std::optional<exec::Allocation> allocation_at(const void* address) {
  return card().memory().containing(reinterpret_cast<std::uint64_t>(address));
}

bool is_host_memory(const exec::Allocation& allocation) {
  return allocation.kind == exec::MemoryKind::kPinned || allocation.kind == exec::MemoryKind::kBorrowed;
}

std::recursive_mutex& context_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

cudaError_t status_of_exception() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const Error& error) {
    stop(error);
  } catch (const std::bad_alloc&) {
    stop({ExitStatus::kFailed, "this machine ran out of memory"});
  } catch (const std::exception& error) {
    stop({ExitStatus::kFailed, error.what()});
  }
}

cudaError_t accept() {
  return call([] {});
}

}  // namespace lanewise::runtime
