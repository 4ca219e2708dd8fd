//===- Trace.h - What a traced launch records -------------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_TRACE_H
#define KERNELC_RUNTIME_TRACE_H

#include "Runtime/Scalar.h"

#include <vector>

namespace kernelc {

/// The clock of every trace: `CLOCK_MONOTONIC`, in nanoseconds.
int64_t readTraceClock();

/// One execution of a `kernel.trace_value`.
struct TraceValue {
  std::string label;
  Scalar value;
  std::vector<int64_t> point;
  int thread = 0;
  int64_t time = 0;
};

/// The time that one thread spent on the programs [begin, end) of a grid.
struct ProgramSpan {
  /// Counts the grids of a launch as the device runs them.
  int64_t grid = 0;
  int64_t begin = 0;
  int64_t end = 0;
  int thread = 0;
  int64_t startTime = 0;
  int64_t endTime = 0;
};

struct Trace {
  /// In grid order.
  std::vector<TraceValue> values;
  std::vector<ProgramSpan> spans;

  /// The Chrome trace-event JSON that Perfetto opens.
  std::string toJson(std::string_view kernelName) const;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_TRACE_H
