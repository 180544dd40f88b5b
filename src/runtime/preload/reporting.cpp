#include "runtime/preload/reporting.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include "base/wording.hpp"

namespace lanewise::runtime {
namespace {

bool is_closed_library(std::string_view file) {
  constexpr std::array kNames = {"libcublas", "libcudnn", "libcufft",  "libcurand",   "libcusolver", "libcusparse",
                                 "libnccl",   "libnpp",   "libnvjpeg", "libcutensor", "libnvinfer"};
  return std::ranges::any_of(kNames, [&](const char* name) { return base_name(file).starts_with(name); });
}

// "cublasCreate_v2 in libcublas.so.13": the outermost such call on this thread's stack.
std::optional<std::string> closed_library_call() {
  std::array<void*, 128> frames{};
  for (int depth = backtrace(frames.data(), frames.size()); depth-- > 0;) {
    Dl_info frame{};
    if (dladdr(frames[depth], &frame) != 0 && is_closed_library(frame.dli_fname))
      return fmt::format("{} in {}", frame.dli_sname != nullptr ? frame.dli_sname : "a function",
                         base_name(frame.dli_fname));
  }
  return std::nullopt;
}

}  // namespace

const JournalWriter& journal() {
  // Never destroyed: programs call CUDA from the destructors of their globals.
  static const auto* const writer = new JournalWriter;
  return *writer;
}

void note(const std::string& sentence) { journal().append({EntryKind::kNote, sentence}); }

void stop(const Error& reason) {
  std::fflush(nullptr);
  try {
    journal().append({EntryKind::kStop, reason.what(), static_cast<double>(reason.status())});
  } catch (const Error&) {
    std::fprintf(stderr, "lanewise: %s\n", reason.what());
  }
  _exit(static_cast<int>(reason.status()));
}

void stop_unmodelled(const std::string& call) {
  if (const std::optional<std::string> library = closed_library_call())
    stop(
        unsupported("the program calls {}, a closed library that needs the real driver. Take that call out, or "
                    "compute its result on the CPU, to profile the program's own kernels",
                    *library));
  if (call.ends_with("GetExportTable"))
    stop(
        unsupported("the program uses the driver's private interface, as a stripped library with the static CUDA "
                    "runtime does, or a closed one such as cuBLAS. Link such a library with -cudart=shared or leave "
                    "it unstripped, and take out calls to closed ones"));
  stop(unsupported("the program calls {}, which lanewise does not model", call));
}

}  // namespace lanewise::runtime
