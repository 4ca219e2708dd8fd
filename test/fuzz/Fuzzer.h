//===- Fuzzer.h - What the fuzzers share ------------------------*- C++ -*-===//

#ifndef KERNELC_TEST_FUZZ_FUZZER_H
#define KERNELC_TEST_FUZZ_FUZZER_H

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" {
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size,
                                 const uint8_t *other, size_t otherSize,
                                 uint8_t *out, size_t maxSize, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

namespace kernelc::fuzz {

inline std::string_view asText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Gives libFuzzer a mutant, and returns its size.
inline size_t giveMutant(std::string_view mutant, uint8_t *out,
                         size_t maxSize) {
  return mutant.copy(reinterpret_cast<char *>(out), maxSize);
}

/// Makes the input a finding if it breaks `rule`.
inline void require(bool holds, const char *rule,
                    std::string_view detail = "") {
  if (holds)
    return;
  std::fprintf(stderr, "broken rule: %s\n%.*s\n", rule,
               static_cast<int>(detail.size()), detail.data());
  std::abort();
}

} // namespace kernelc::fuzz

#endif // KERNELC_TEST_FUZZ_FUZZER_H
