//===- Ops.cpp - The C API of the kernel library --------------------------===//

#include "kernelc-c/Ops.h"

#include "HostLaunch.h"
#include "Kernels/Attention.h"
#include "Kernels/Matmul.h"
#include "Kernels/Norms.h"
#include "Kernels/Softmax.h"

using namespace kernelc;
using namespace kernelc::capi;

/// `body` takes an `ops::Context`, and returns the status of the op.
template <typename Body>
static KernelcStatus
serveOp(const char *function, const KernelcOpOptions *options,
        const KernelcDiagnosticHandler *diagnostics, const Body &body) {
  return serve(function, diagnostics, [&] {
    if (options && isStructSize(options->structSize) &&
        options->structSize > offsetof(KernelcOpOptions, launch))
      clearTrace(options->launch);
    KernelcOpOptions given = readOptions(options);
    HostLaunch launch(given.launch, "options->launch");
    ops::Context context{.launch = launch.getOptions()};
    if (std::string_view device = readText(given.device); !device.empty())
      context.device = take(parseDevice(device));
    launch.finish(body(context), function);
  });
}

static std::optional<ArrayView> readOptionalArray(const KernelcArray *array,
                                                  std::string_view name) {
  return array ? std::optional(readArray(array, name)) : std::nullopt;
}

KernelcStatus kernelcMatmul(const KernelcArray *a, const KernelcArray *b,
                            const KernelcArray *c,
                            const KernelcOpOptions *options,
                            const KernelcDiagnosticHandler *diagnostics) {
  return serveOp(__func__, options, diagnostics, [&](const auto &context) {
    return ops::matmul(readArray(a, "a"), readArray(b, "b"), readArray(c, "c"),
                       context);
  });
}

KernelcStatus kernelcSoftmax(const KernelcArray *x, const KernelcArray *y,
                             const KernelcOpOptions *options,
                             const KernelcDiagnosticHandler *diagnostics) {
  return serveOp(__func__, options, diagnostics, [&](const auto &context) {
    return ops::softmax(readArray(x, "x"), readArray(y, "y"), context);
  });
}

KernelcStatus kernelcLayerNorm(const KernelcArray *x,
                               const KernelcArray *weight,
                               const KernelcArray *bias, const KernelcArray *y,
                               double eps, const KernelcOpOptions *options,
                               const KernelcDiagnosticHandler *diagnostics) {
  return serveOp(__func__, options, diagnostics, [&](const auto &context) {
    return ops::layerNorm(readArray(x, "x"), readArray(weight, "weight"),
                          readOptionalArray(bias, "bias"), readArray(y, "y"),
                          eps, context);
  });
}

KernelcStatus kernelcRmsNorm(const KernelcArray *x, const KernelcArray *weight,
                             const KernelcArray *bias, const KernelcArray *y,
                             double eps, const KernelcOpOptions *options,
                             const KernelcDiagnosticHandler *diagnostics) {
  return serveOp(__func__, options, diagnostics, [&](const auto &context) {
    return ops::rmsNorm(readArray(x, "x"), readArray(weight, "weight"),
                        readOptionalArray(bias, "bias"), readArray(y, "y"), eps,
                        context);
  });
}

static masks::Mask readMask(const KernelcAttentionOptions &given) {
  checkFlags(given.flags, KernelcAttentionCausal | KernelcAttentionLeft |
                              KernelcAttentionRight);
  auto readBound = [&](int64_t bound, uint64_t flag, const char *name) {
    if (bound != 0 && !(given.flags & flag))
      refuseCall("'", name, "' is ", bound, ", but its flag is not set");
    return given.flags & flag ? std::optional(bound) : std::nullopt;
  };
  std::optional<int64_t> left =
      readBound(given.left, KernelcAttentionLeft, "left");
  std::optional<int64_t> right =
      readBound(given.right, KernelcAttentionRight, "right");
  if (given.flags & KernelcAttentionCausal)
    right = std::min<int64_t>(right.value_or(0), 0);
  masks::Mask band = masks::local(left, right, given.offset);
  return given.mask ? band & masks::dense(readArray(given.mask, "mask")) : band;
}

static std::optional<double> unlessZero(double number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

KernelcStatus kernelcAttention(const KernelcArray *q, const KernelcArray *k,
                               const KernelcArray *v, const KernelcArray *out,
                               const KernelcArray *lse,
                               const KernelcAttentionOptions *attention,
                               const KernelcOpOptions *options,
                               const KernelcDiagnosticHandler *diagnostics) {
  return serveOp(__func__, options, diagnostics, [&](const auto &context) {
    KernelcAttentionOptions given = readOptions(attention, "attention");
    ops::AttentionInputs inputs{
        .q = readArray(q, "q"),
        .k = readArray(k, "k"),
        .v = readArray(v, "v"),
        .mask = readMask(given),
        .scale = unlessZero(given.scale),
        .softCap = unlessZero(given.softCap),
        .qSegmentIds = readOptionalArray(given.qSegmentIds, "qSegmentIds"),
        .kvSegmentIds = readOptionalArray(given.kvSegmentIds, "kvSegmentIds"),
        .sinks = readOptionalArray(given.sinks, "sinks")};
    return ops::attention(inputs, readArray(out, "out"), readArray(lse, "lse"),
                          context);
  });
}
