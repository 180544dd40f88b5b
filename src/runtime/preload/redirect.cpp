// nvcc's default runtime is linked into the program as local symbols, which preloading does not reach. So each of its
// entry points is overwritten with a jump to the stand-in's, before any code of that file has run.
#include "runtime/preload/redirect.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "base/wording.hpp"
#include "load/elf.hpp"
#include "runtime/preload/reporting.hpp"
#include "runtime/program_run.hpp"

namespace lanewise::runtime {
namespace {

constexpr std::string_view kRegistration = "__cudaRegisterFatBinary";

bool cuda_12_seen = false;

#if defined(__x86_64__)
constexpr std::string_view kJumpThroughNextWord{"\xff\x25\0\0\0\0", 6};  // jmp *0(%rip)
#elif defined(__aarch64__)
constexpr std::string_view kJumpThroughNextWord{"\x50\0\0\x58\0\x02\x1f\xd6", 8};  // ldr x16, .+8; br x16
#endif
constexpr std::size_t kJumpBytes = kJumpThroughNextWord.size() + sizeof(void*);

struct Jump {
  char* from;
  void* to;
};

void write_jumps(const std::vector<Jump>& jumps) {
  if (jumps.empty()) return;
  const auto [first, last] = std::ranges::minmax(jumps, {}, &Jump::from);
  char* const start = first.from - reinterpret_cast<std::uintptr_t>(first.from) % getpagesize();
  char* const end = last.from + kJumpBytes;
  if (mprotect(start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    throw unsupported("this system forbids redirecting the static CUDA runtime. Link the program with -cudart=shared");
  for (const Jump& jump : jumps)
    std::memcpy(std::ranges::copy(kJumpThroughNextWord, jump.from).out, &jump.to, sizeof jump.to);
  __builtin___clear_cache(start, end);
  mprotect(start, end - start, PROT_READ | PROT_EXEC);
}

void check_release(bool older_than_12, bool is_12) {
  if (older_than_12) throw unsupported("the program was built with CUDA 11 or older. Rebuild it with CUDA 12 or 13");
  cuda_12_seen |= is_12;
}

void redirect_static_runtime(const link_map& object) {
  const bool is_program = *object.l_name == '\0';
  const char* const path = is_program ? "/proc/self/exe" : object.l_name;
  if (base_name(path).starts_with("libtorch_cuda")) throw python_refusal();
  if (access(path, R_OK) != 0) return;
  const FileContents file(path);
  const load::ElfFile elf(file.bytes());
  const std::string_view imports = elf.text_of(".dynstr"), names = elf.text_of(".strtab");
  const auto imported = [&](std::string_view name) { return imports.find(name) != std::string_view::npos; };
  check_release(imported("libcudart.so.11") || imported("libcudart.so.10"), imported("libcudart.so.12"));
  if (imported(kRegistration)) return;
  if (names.find(kRegistration) == std::string_view::npos) {
    if (!is_program || elf.section(".nvFatBinSegment") == nullptr) return;
    throw unsupported(
        "the program has the static CUDA runtime and no symbol table, so its calls cannot be found. "
        "Link it with -cudart=shared, or do not strip it");
  }

  std::vector<Jump> jumps;
  for (const load::ElfSymbol& symbol : elf.symbols(SHT_SYMTAB)) {
    if (symbol.type != STT_FUNC || symbol.section == 0) continue;
    if (!symbol.name.starts_with("cuda") && !symbol.name.starts_with("__cuda")) continue;
    check_release(symbol.name == "cudaBindTexture", symbol.name == "cudaGetDeviceProperties_v2");
    // Functions start on 16-byte boundaries, so even the shortest has room for the jump.
    if (void* own = entry_point(symbol.name.data()))
      jumps.push_back({reinterpret_cast<char*>(object.l_addr + symbol.value), own});
  }
  write_jumps(jumps);
}

const link_map& object_holding(const void* address) {
  Dl_info symbol;
  link_map* object = nullptr;
  dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return *object;
}

void prepare_object(const link_map& object) {
  try {
    redirect_static_runtime(object);
  } catch (const Error& error) {
    stop(error);
  }
}

[[gnu::constructor]] void prepare_program() { prepare_object(*_r_debug.r_map); }

}  // namespace

void* entry_point(const char* name) {
  static void* self = nullptr;
  if (self == nullptr) self = dlopen(object_holding(&self).l_name, RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(self, name);
}

bool built_with_cuda_12() { return cuda_12_seen; }

void require_cuda_13(const char* call) {
  if (cuda_12_seen) stop_unmodelled(fmt::format("CUDA 12's form of {}", call));
}

// The start-up code of every library calls this, where it exists, just before the library's constructors. That
// includes libraries that are opened later.
extern "C" void __gmon_start__() {
  const link_map& caller = object_holding(__builtin_return_address(0));
  if (*caller.l_name != '\0' && &caller != &object_holding(&cuda_12_seen)) prepare_object(caller);
}

}  // namespace lanewise::runtime
