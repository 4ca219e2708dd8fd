//===- Report.h - Prints, asserts and trace values --------------*- C++ -*-===//
//
// Every device hands its raw reports to a ReportLog, so that all of them format
// and order reports alike.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_RUNTIME_REPORT_H
#define KERNELC_RUNTIME_REPORT_H

#include "Runtime/Executable.h"

namespace kernelc {

/// One `kernel.print`, `kernel.assert` or `kernel.trace_value`.
struct ReportSite {
  enum class Kind : uint8_t { Print, Assert, TraceValue };
  struct Operand {
    DType type;
    /// Empty for a scalar.
    Shape shape;
  };

  Kind kind = Kind::Print;
  /// The format, the message or the label.
  std::string text;
  /// "file:line:column", or empty if unknown.
  std::string location;
  /// Ignored for an assert.
  std::vector<Operand> operands;
};

/// "(1, 2)".
std::string formatGridPoint(std::span<const int64_t> point);

/// Holds reports until their grid ends. For one thread at a time.
class ReportLog {
public:
  /// Lines go to standard output if `print` is empty. Trace values are dropped
  /// if `trace` is null.
  ReportLog(PrintSink print, Trace *trace);

  /// Records that a print or trace_value ran, or that an assert failed.
  /// `operands` points at the row-major bytes of each operand of the site.
  void record(const ReportSite &site, std::span<const int64_t> point,
              const void *const *operands, int thread = 0);

  /// Takes over what another thread recorded.
  void merge(ReportLog &other);

  /// Delivers what was recorded, stably sorted by grid point, as far as the
  /// first failed assert; that is the error. Call it as a grid starts and ends.
  Status flush();

  /// Delivers only the prints and trace values, for a launch that was stopped.
  void salvage();

private:
  struct Event {
    ReportSite::Kind kind;
    /// Its label holds a print's line or an assert's error.
    TraceValue payload;
  };

  PrintSink print;
  Trace *trace;
  std::vector<Event> events;
  /// The least point at which an assert has failed.
  std::optional<std::vector<int64_t>> firstFailure;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_REPORT_H
