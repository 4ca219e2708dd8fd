//===- Families.cpp - The instruction set ---------------------------------===//

#include "Simulator/Instructions/Families.h"

namespace kernelc::sim {

bool decodeInstruction(Decoder &decoder) {
  // Some share names: floats with integers, tensor copies with cp.async, the
  // cluster's barrier with the block's, and the fences of tensor maps with the
  // rest. The first of each pair comes first.
  for (auto *family :
       {decodeMove,         decodeFloat,     decodeInteger,   decodeBits,
        decodeCompare,      decodeConvert,   decodeLoadStore, decodeControl,
        decodeAtomic,       decodeTensorMap, decodeFence,     decodeTensorCopy,
        decodeAsyncCopy,    decodeCluster,   decodeBarrier,   decodeCollective,
        decodeMbarrier,     decodeMma,       decodeWmma,      decodeWgmma,
        decodeRegisterCount})
    if (family(decoder))
      return true;
  return false;
}

} // namespace kernelc::sim
