#include "exec/float/environment.hpp"

#include <array>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace lanewise::exec {

DefaultFloatModes::DefaultFloatModes() {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}

DefaultFloatModes::~DefaultFloatModes() { std::fesetenv(&saved_); }

void set_cpu_rounding(Rounding rounding) {
  const auto mode = static_cast<std::uint32_t>(rounding);
#ifdef __x86_64__
  // fesetround would also set the x87 unit's mode, which takes several times longer. The sticky flags are set in
  // advance, since raising one is slow too.
  _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | mode * _MM_ROUND_DOWN);
#else
  std::fesetround(std::array{FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}[mode]);
#endif
}

}  // namespace lanewise::exec
