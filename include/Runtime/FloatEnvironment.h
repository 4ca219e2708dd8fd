//===- FloatEnvironment.h - The default floating-point modes ----*- C++ -*-===//

#ifndef KERNELC_RUNTIME_FLOATENVIRONMENT_H
#define KERNELC_RUNTIME_FLOATENVIRONMENT_H

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace kernelc {

/// While it lives, the thread rounds to nearest, keeps subnormals and traps
/// nothing, whatever its host had set.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;

#if defined(__x86_64__)
  // <cfenv> would also save the x87 unit, which is slow and which no kernel
  // uses.
  DefaultFloatEnvironment() { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultFloatEnvironment() { _mm_setcsr(saved); }

private:
  unsigned saved = _mm_getcsr();
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
#endif
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_FLOATENVIRONMENT_H
