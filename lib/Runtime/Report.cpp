//===- Report.cpp - Prints, asserts and trace values ----------------------===//

#include "Runtime/Report.h"

#include "Support.h"

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <tuple>

using namespace kernelc;
using Kind = ReportSite::Kind;

std::string kernelc::formatGridPoint(std::span<const int64_t> point) {
  return concat("(", join(point), ")");
}

static DType toUnsigned(DType type) {
  switch (type) {
  case DType::I8:
    return DType::U8;
  case DType::I16:
    return DType::U16;
  case DType::I32:
    return DType::U32;
  case DType::I64:
  case DType::Index:
    return DType::U64;
  default:
    return type;
  }
}

/// Appends a scalar or nested lists, and moves `data` past what it read.
static void appendValue(std::string &line, DType type,
                        std::span<const int64_t> shape,
                        const std::byte *&data) {
  if (shape.empty()) {
    line += Scalar::load(type, data).toString();
    data += getByteWidth(type);
    return;
  }
  line += '[';
  for (int64_t i = 0; i < shape.front(); ++i) {
    if (i != 0)
      line += ", ";
    appendValue(line, type, shape.subspan(1), data);
  }
  line += ']';
}

static std::string formatPrint(const ReportSite &site,
                               const void *const *operands) {
  std::string line;
  size_t next = 0;
  for (std::string_view rest = site.text; !rest.empty();) {
    bool asUnsigned = rest.starts_with("{u}");
    if ((asUnsigned || rest.starts_with("{}")) && next < site.operands.size()) {
      const auto &[type, shape] = site.operands[next];
      const auto *data = static_cast<const std::byte *>(operands[next++]);
      appendValue(line, asUnsigned ? toUnsigned(type) : type, shape, data);
      rest.remove_prefix(asUnsigned ? 3 : 2);
      continue;
    }
    line += rest.front();
    rest.remove_prefix(rest.starts_with("{{") || rest.starts_with("}}") ? 2
                                                                        : 1);
  }
  return line;
}

static std::string formatFailure(const ReportSite &site,
                                 std::span<const int64_t> point) {
  return concat(site.location, site.location.empty() ? "" : ": ",
                "assertion failed",
                point.empty() ? "" : " at grid point " + formatGridPoint(point),
                ": ", site.text);
}

static void printToStandardOutput(std::string_view line) {
  // One write keeps the lines of concurrent launches whole.
  std::string text = concat(line, "\n");
  std::fwrite(text.data(), 1, text.size(), stdout);
}

ReportLog::ReportLog(PrintSink print, Trace *trace)
    : print(print ? std::move(print) : printToStandardOutput), trace(trace) {}

void ReportLog::record(const ReportSite &site, std::span<const int64_t> point,
                       const void *const *operands, int thread) {
  if (site.kind == Kind::TraceValue && (!trace || site.operands.empty()))
    return;
  // Nothing after a failure is delivered, so a million failures cost one event.
  if (firstFailure &&
      !std::ranges::lexicographical_compare(point, *firstFailure))
    return;

  TraceValue payload{.point = {point.begin(), point.end()}, .thread = thread};
  switch (site.kind) {
  case Kind::Print:
    payload.label = formatPrint(site, operands);
    break;
  case Kind::Assert:
    payload.label = formatFailure(site, point);
    firstFailure = payload.point;
    break;
  case Kind::TraceValue:
    payload.label = site.text;
    payload.value = Scalar::load(site.operands[0].type, operands[0]);
    payload.time = readTraceClock();
    break;
  }
  events.push_back({site.kind, std::move(payload)});
}

void ReportLog::merge(ReportLog &other) {
  std::ranges::move(other.events, std::back_inserter(events));
  other.events.clear();
  other.firstFailure.reset();
}

Status ReportLog::flush() {
  std::vector<Event> pending = std::exchange(events, {});
  firstFailure.reset();
  // Addresses break ties, so the events of one point keep their order.
  std::vector<Event *> order;
  order.reserve(pending.size());
  for (Event &event : pending)
    order.push_back(&event);
  std::ranges::sort(order, [](const Event *a, const Event *b) {
    return std::tie(a->payload.point, a) < std::tie(b->payload.point, b);
  });

  for (Event *event : order) {
    auto &[kind, payload] = *event;
    if (kind == Kind::Assert)
      return Error{std::move(payload.label)};
    if (kind == Kind::Print)
      print(payload.label);
    else
      trace->values.push_back(std::move(payload));
  }
  return {};
}

void ReportLog::salvage() {
  std::erase_if(events,
                [](const Event &event) { return event.kind == Kind::Assert; });
  // Only an assert fails a flush.
  (void)flush();
}
