//===- Arrays.h - The arrays of a launch, and their files -------*- C++ -*-===//

#ifndef KERNELC_TOOLS_KERNEL_RUN_ARRAYS_H
#define KERNELC_TOOLS_KERNEL_RUN_ARRAYS_H

#include "Runtime/File.h"
#include "Runtime/Signature.h"

namespace kernelc {

/// Whether `paths` is one .npz file, which takes every output by name.
bool namesArchive(const std::vector<std::string> &paths);

/// One array for each parameter of a kernel.
class LaunchArrays {
public:
  /// Reads the inputs from their files, and fills each `out` array with zeros.
  static Expected<LaunchArrays> load(const Signature &signature,
                                     const std::vector<std::string> &paths,
                                     const SizeValues &sizes);

  /// Shares the `in` arrays, and copies those that a launch writes.
  Expected<LaunchArrays> fork() const;

  /// Gives each `inout` array the contents that it has in `original`.
  void restoreFrom(const LaunchArrays &original) const;

  /// Stages the outputs in order, one for each path, or all in an archive.
  Status stageOutputs(const std::vector<std::string> &paths,
                      FileTransaction &files) const;

  std::span<const ArrayView> getViews() const { return views; }

private:
  explicit LaunchArrays(const Signature &signature) : signature(&signature) {}

  const Signature *signature;
  std::vector<ArrayView> views;
  std::vector<Array> storage;
};

} // namespace kernelc

#endif // KERNELC_TOOLS_KERNEL_RUN_ARRAYS_H
