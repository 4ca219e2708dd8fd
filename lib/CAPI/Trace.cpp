//===- Trace.cpp - The C API of traces ------------------------------------===//

#include "Handles.h"

using namespace kernelc;
using namespace kernelc::capi;

KernelcTrace::KernelcTrace(Trace recorded, std::string_view kernelName)
    : trace(std::move(recorded)), kernelName(kernelName) {
  values.reserve(trace.values.size());
  for (const auto &[label, value, point, thread, time] : trace.values)
    values.push_back({.label = label.c_str(),
                      .dtype = wrap(value.type),
                      .real = value.toDouble(),
                      .integer = isFloat(value.type) ? 0 : value.toInteger(),
                      .point = point.data(),
                      .rank = static_cast<int32_t>(point.size()),
                      .thread = thread,
                      .time = time});
  spans.reserve(trace.spans.size());
  for (const ProgramSpan &span : trace.spans)
    spans.push_back({span.grid, span.begin, span.end, span.thread,
                     span.startTime, span.endTime});
}

void kernelcTraceDestroy(KernelcTrace *trace) { delete trace; }

size_t kernelcTraceGetNumValues(const KernelcTrace *trace) {
  return trace ? trace->values.size() : 0;
}

const KernelcTraceValue *kernelcTraceGetValue(const KernelcTrace *trace,
                                              size_t index) {
  return trace ? findItem(trace->values, index) : nullptr;
}

size_t kernelcTraceGetNumSpans(const KernelcTrace *trace) {
  return trace ? trace->spans.size() : 0;
}

const KernelcTraceSpan *kernelcTraceGetSpan(const KernelcTrace *trace,
                                            size_t index) {
  return trace ? findItem(trace->spans, index) : nullptr;
}

KernelcStatus
kernelcTraceWriteJson(const KernelcTrace *trace, KernelcWriteFn write,
                      void *data, const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    require(trace, "trace");
    writeAll(write, data, trace->trace.toJson(trace->kernelName));
  });
}
