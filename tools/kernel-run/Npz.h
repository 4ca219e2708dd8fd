//===- Npz.h - NumPy's archives of arrays -----------------------*- C++ -*-===//

#ifndef KERNELC_TOOLS_KERNEL_RUN_NPZ_H
#define KERNELC_TOOLS_KERNEL_RUN_NPZ_H

#include "Runtime/Array.h"

namespace kernelc {

/// An array that is still in its archive, whose bytes it refers to.
struct NpzMember {
  Expected<Array> decode() const;

  /// As `np.load` gives it, without ".npy".
  std::string_view name;
  std::string_view stored;
  uint64_t size = 0;
  uint32_t checksum = 0;
  uint16_t method = 0;
  bool isEncrypted = false;
};

bool isNpzFile(std::string_view bytes);

/// Reads only the directory, so a member that no one decodes may hold anything.
Expected<std::vector<NpzMember>> listNpz(std::string_view bytes);

struct NamedArray {
  std::string name;
  ArrayView view;
};

/// An uncompressed archive, whose bytes depend on the arrays alone.
Expected<std::string> encodeNpz(std::span<const NamedArray> arrays);

} // namespace kernelc

#endif // KERNELC_TOOLS_KERNEL_RUN_NPZ_H
