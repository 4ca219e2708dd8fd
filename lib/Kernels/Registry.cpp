//===- Registry.cpp - Every op of the library -----------------------------===//

#include "Kernels/Op.h"

namespace kernelc::ops {

// Each family defines its own, and never destroys the ops.
std::span<const Op> getAttentionOps();
std::span<const Op> getLmcacheOps();
std::span<const Op> getMatmulOps();
std::span<const Op> getNormOps();
std::span<const Op> getSoftmaxOps();

const Op *findOp(std::string_view name) {
  for (auto getFamily : {
           getAttentionOps,
           getLmcacheOps,
           getMatmulOps,
           getNormOps,
           getSoftmaxOps,
       })
    for (const Op &op : getFamily())
      if (op.name == name)
        return &op;
  return nullptr;
}

} // namespace kernelc::ops
