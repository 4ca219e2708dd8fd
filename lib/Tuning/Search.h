//===- Search.h - Which candidates are tried, and who wins ------*- C++ -*-===//

#ifndef KERNELC_LIB_TUNING_SEARCH_H
#define KERNELC_LIB_TUNING_SEARCH_H

#include "Tuning/Tuner.h"

namespace kernelc::tuning {

Expected<Choice> search(const Problem &problem, const Options &options);

} // namespace kernelc::tuning

#endif // KERNELC_LIB_TUNING_SEARCH_H
