//===- CacheNotes.h - Short texts in the compile cache ----------*- C++ -*-===//
//
// A note is written and trusted like compiled code, but it is never evicted,
// and every later release reads it. docs/tuning.md gives the format.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_COMPILER_CACHENOTES_H
#define KERNELC_COMPILER_CACHENOTES_H

#include "Compiler/Compiler.h"

namespace kernelc {

/// SHA-256, in hexadecimal.
std::string hashNote(std::string_view text);

/// Nothing if the note is absent or damaged.
std::optional<std::string> loadNote(const CacheOptions &options,
                                    std::string_view key);

/// Replaces the note, and returns whether the cache took it.
bool storeNote(const CacheOptions &options, std::string_view key,
               std::string_view text);

} // namespace kernelc

#endif // KERNELC_COMPILER_CACHENOTES_H
