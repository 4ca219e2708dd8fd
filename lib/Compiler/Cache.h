//===- Cache.h - Compiled variants on disk ----------------------*- C++ -*-===//
//
// An entry is a module file, named by a hash of all that decides its contents.
// It appears by a rename and never changes, so processes need no locks: a
// reader sees a whole entry or none, and racing writers write the same.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_COMPILER_CACHE_H
#define KERNELC_LIB_COMPILER_CACHE_H

#include "Compiler/Variants.h"

namespace kernelc {

using AnyVariant = std::variant<Variant, GpuVariant>;

inline void addVariant(CompiledKernel &kernel, AnyVariant variant) {
  if (auto *cpu = std::get_if<Variant>(&variant))
    kernel.variants.push_back(std::move(*cpu));
  else
    kernel.gpuVariants.push_back(std::get<GpuVariant>(std::move(variant)));
}

struct CacheEntry {
  AnyVariant variant;
  std::vector<std::string> remarks;
};

/// The place of one variant in the cache. Nothing here fails: whatever goes
/// wrong is a miss, or an entry that is not kept.
class CacheSlot {
public:
  /// `request` must decide the entry for a given build of the compiler.
  CacheSlot(const CacheOptions &options, std::vector<std::string_view> request);

  bool isEnabled() const { return !key.empty(); }

  /// Marks the entry as used. A damaged one is a miss, which `store` replaces.
  std::optional<CacheEntry> load() const;
  /// Also brings the cache back within its size. The slot must be enabled.
  void store(CacheEntry entry, const Signature &signature,
             std::string_view ir) const;

private:
  std::string getPath() const;

  const CacheOptions &options;
  std::string key;
};

} // namespace kernelc

#endif // KERNELC_LIB_COMPILER_CACHE_H
