//===- Attention.h - Attention that skips empty blocks ----------*- C++ -*-===//
//
// docs/attention.md is the guide.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_KERNELS_ATTENTION_H
#define KERNELC_KERNELS_ATTENTION_H

#include "Kernels/Context.h"
#include "Kernels/Masks.h"

namespace kernelc::ops {

struct AttentionInputs {
  /// [batch, heads, q_len, size].
  ArrayView q;
  /// [batch, kv_heads, kv_len, size]. `kv_heads` divides `heads`.
  ArrayView k;
  /// [batch, kv_heads, kv_len, v_size].
  ArrayView v;
  masks::Mask mask;
  /// By default 1 / sqrt(size).
  std::optional<double> scale;
  /// Turns each scaled score `x` into `softCap * tanh(x / softCap)`.
  std::optional<double> softCap;
  /// [batch, q_len] and [batch, kv_len]. A query sees only keys of its id.
  std::optional<ArrayView> qSegmentIds;
  std::optional<ArrayView> kvSegmentIds;
  /// [heads]: one more logit for every query, with a value of zeros.
  std::optional<ArrayView> sinks;
};

/// Fills `out`, [batch, heads, q_len, v_size], and the log-sum-exp of each
/// query's logits, `lse`, which is `F32` [batch, heads, q_len].
Status attention(const AttentionInputs &inputs, const ArrayView &out,
                 const ArrayView &lse, const Context &context = {});

/// What `attention` gave, and the gradient of the loss by each.
struct AttentionResults {
  ArrayView out;
  ArrayView lse;
  ArrayView dOut;
  std::optional<ArrayView> dLse;
};

/// Each has the dtype and the shape of its input.
struct AttentionGradients {
  ArrayView dq;
  ArrayView dk;
  ArrayView dv;
  /// Given if the sinks are.
  std::optional<ArrayView> dSinks;
};

Status attentionBackward(const AttentionInputs &inputs,
                         const AttentionResults &results,
                         const AttentionGradients &gradients,
                         const Context &context = {});

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_ATTENTION_H
