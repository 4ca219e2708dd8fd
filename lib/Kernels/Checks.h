//===- Checks.h - Checks of an op's arguments -------------------*- C++ -*-===//
//
// Each error names the argument, what was expected and what came.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_KERNELS_CHECKS_H
#define KERNELC_LIB_KERNELS_CHECKS_H

#include "Runtime/Array.h"

namespace kernelc::ops {

/// "argument 'NAME' must EXPECTED, but CAME".
Error refuse(std::string_view name, std::string_view expected,
             std::string_view came);

/// The first failure, if any. All the checks have been evaluated.
Status firstError(std::initializer_list<Status> checks);

Status checkDType(std::string_view name, const ArrayView &array,
                  std::initializer_list<DType> allowed);
/// f32, f16 or bf16.
Status checkFloat(std::string_view name, const ArrayView &array);
Status checkSameDType(std::string_view name, const ArrayView &array,
                      std::string_view otherName, const ArrayView &other);

/// `dims` names the dimensions for the user, as in "[batch, tokens]".
Status checkRank(std::string_view name, const ArrayView &array, size_t rank,
                 std::string_view dims);
Status checkMinRank(std::string_view name, const ArrayView &array, size_t rank,
                    std::string_view dims);
/// `reason` follows the expected shape, as in "to match 'x'".
Status checkShape(std::string_view name, const ArrayView &array,
                  const Shape &shape, std::string_view reason = {});

/// Both ends are allowed.
Status checkRange(std::string_view name, int64_t value, int64_t least,
                  int64_t most);

} // namespace kernelc::ops

#endif // KERNELC_LIB_KERNELS_CHECKS_H
