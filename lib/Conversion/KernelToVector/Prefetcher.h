//===- Prefetcher.h - Fetching the next rows during these -------*- C++ -*-===//
//
// A chain of nests reads its rows from memory in the first and writes them in
// the last. In between the memory is idle, and the processor's own prefetcher
// has nothing to follow. So the nests share out the arrays of the chain, and
// each asks for the rows that come after those being worked on.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTOVECTOR_PREFETCHER_H
#define KERNELC_LIB_CONVERSION_KERNELTOVECTOR_PREFETCHER_H

#include "KernelLowering.h"

namespace mlir::kernel::cpu {

class Prefetcher {
public:
  Prefetcher(KernelLowering &kernel, FusionOp fusion);

  /// Comes before the loops along the row that starts at `index`.
  void startRow(ArrayRef<Value> index);
  /// Asks for the lines that match `lanes` elements from `column` on.
  void fetch(Value column, int64_t lanes);

private:
  struct Stream {
    const RefDescriptor *ref;
    Value nextRow;
  };

  KernelLowering &kernel;
  SmallVector<Stream> streams;
};

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_CONVERSION_KERNELTOVECTOR_PREFETCHER_H
