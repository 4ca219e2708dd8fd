//===- Jump.h - Native code that stands for a C++ function ------*- C++ -*-===//

#ifndef KERNELC_TEST_UNIT_RUNTIME_JUMP_H
#define KERNELC_TEST_UNIT_RUNTIME_JUMP_H

#include "Runtime/CpuAbi.h"

#include <cstddef>
#include <cstring>
#include <vector>

namespace kernelc::testing {

/// A jump to the address in the last 8 of its 16 bytes.
inline std::vector<std::byte> makeJump(abi::EntryFn target) {
#if defined(__x86_64__)
  uint64_t jump = 0xcccc'0000'0002'25ff; // jmp *2(%rip)
#elif defined(__aarch64__)
  uint64_t jump = 0xd61f0200'58000050; // ldr x16, 8; br x16
#else
#error "the tests need a jump instruction for this architecture"
#endif
  std::vector<std::byte> code(16);
  std::memcpy(&code[0], &jump, 8);
  std::memcpy(&code[8], static_cast<const void *>(&target), 8);
  return code;
}

} // namespace kernelc::testing

#endif // KERNELC_TEST_UNIT_RUNTIME_JUMP_H
