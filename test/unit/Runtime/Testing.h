//===- Testing.h - What the runtime's tests share ---------------*- C++ -*-===//

#ifndef KERNELC_TEST_UNIT_RUNTIME_TESTING_H
#define KERNELC_TEST_UNIT_RUNTIME_TESTING_H

#include "Jump.h"
#include "Runtime/CpuExecutable.h"

#include <gmock/gmock.h>

#include <cstring>

namespace kernelc::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The message of a failed result, or "ok".
template <typename Result>
std::string getOutcome(const Result &result) {
  return result ? "ok" : result.error().message;
}

/// A variant whose code is a C++ function, so that no test needs the compiler.
inline Variant makeVariant(abi::EntryFn entry,
                           VariantSpec spec = {.traced = true},
                           std::vector<ReportSite> sites = {}) {
  CodeImage image{.segments = {{CodeImage::Protection::ReadExecute, 0, 16,
                                makeJump(entry)}}};
  return {std::move(spec), std::move(sites), std::move(image)};
}

/// `@copy(%x: in [M, N] f32, %y: out [M, N] f32)`.
inline Signature makeCopySignature() {
  std::vector shape{Extent::size(0), Extent::size(1)};
  return {"copy",
          {"M", "N"},
          {{"x", Access::In, DType::F32, shape},
           {"y", Access::Out, DType::F32, shape}}};
}

} // namespace kernelc::testing

#endif // KERNELC_TEST_UNIT_RUNTIME_TESTING_H
