//===- Ops.h - The C API: the kernel library ----------------------*- C -*-===//
//
// An op takes its inputs and then its outputs, with any strides. An output may
// overlap no other array. Its first call for a dtype and a range of sizes
// compiles a kernel, which the process keeps.
// docs/library.md and docs/attention.md give the exact meanings, and the rules
// at the top of Runtime.h hold here too.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_C_OPS_H
#define KERNELC_C_OPS_H

#include <kernelc-c/Runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KernelcOpOptions {
  size_t structSize;
  /// "cpu", "interp", "cuda", "sim:sm_80" or "sim:sm_90a". The default is
  /// "cuda" if an array is on a GPU, and "cpu" otherwise.
  const char *device;
  const KernelcLaunchOptions *launch;
} KernelcOpOptions;

/// c = a b, with NumPy's rules for batches and vectors. To transpose an array,
/// swap its last two extents and strides.
KernelcStatus kernelcMatmul(const KernelcArray *a, const KernelcArray *b,
                            const KernelcArray *c,
                            const KernelcOpOptions *options,
                            const KernelcDiagnosticHandler *diagnostics);

// These three work along the last axis. `bias` may be null.

KernelcStatus kernelcSoftmax(const KernelcArray *x, const KernelcArray *y,
                             const KernelcOpOptions *options,
                             const KernelcDiagnosticHandler *diagnostics);

/// y = (x - mean) / sqrt(variance + eps) * weight + bias.
KernelcStatus kernelcLayerNorm(const KernelcArray *x,
                               const KernelcArray *weight,
                               const KernelcArray *bias, const KernelcArray *y,
                               double eps, const KernelcOpOptions *options,
                               const KernelcDiagnosticHandler *diagnostics);

/// y = x / sqrt(mean(x * x) + eps) * weight + bias.
KernelcStatus kernelcRmsNorm(const KernelcArray *x, const KernelcArray *weight,
                             const KernelcArray *bias, const KernelcArray *y,
                             double eps, const KernelcOpOptions *options,
                             const KernelcDiagnosticHandler *diagnostics);

enum {
  /// A query sees only keys with `k <= q + offset`.
  KernelcAttentionCausal = 1,
  /// Only those with `k >= q + offset - left`.
  KernelcAttentionLeft = 2,
  /// Only those with `k <= q + offset + right`.
  KernelcAttentionRight = 4
};

/// A query at position `q` sees the key at `k` if every mask here allows it.
typedef struct KernelcAttentionOptions {
  size_t structSize;
  /// Any of the constants above, joined with `|`.
  uint64_t flags;
  /// Each counts only with its flag.
  int64_t left;
  int64_t right;
  /// For the last queries of a cache it is `kv_len - q_len`.
  int64_t offset;
  /// Allows where `mask[q, k]` or `mask[head, q, k]` is true.
  const KernelcArray *mask;
  /// [batch, q_len] and [batch, kv_len]. They allow where the ids are equal.
  const KernelcArray *qSegmentIds;
  const KernelcArray *kvSegmentIds;
  /// Multiplies each score. The default is 1 / sqrt(size).
  double scale;
  /// Turns each scaled score `x` into `softCap * tanh(x / softCap)`.
  double softCap;
  /// [heads]: one more logit for every query, with a value of zeros.
  const KernelcArray *sinks;
} KernelcAttentionOptions;

/// `q` is [batch, heads, q_len, size], `k` is [batch, kv_heads, kv_len, size]
/// and `v` is [batch, kv_heads, kv_len, v_size]. It fills `out`, [batch, heads,
/// q_len, v_size], and each query's log-sum-exp `lse`, f32 [batch, heads,
/// q_len].
KernelcStatus kernelcAttention(const KernelcArray *q, const KernelcArray *k,
                               const KernelcArray *v, const KernelcArray *out,
                               const KernelcArray *lse,
                               const KernelcAttentionOptions *attention,
                               const KernelcOpOptions *options,
                               const KernelcDiagnosticHandler *diagnostics);

#ifdef __cplusplus
}
#endif

#endif // KERNELC_C_OPS_H
