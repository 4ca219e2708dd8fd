//===- Switches.h - Options for tests and for finding faults ----*- C++ -*-===//

#ifndef KERNELC_COMPILER_SWITCHES_H
#define KERNELC_COMPILER_SWITCHES_H

#include "Compiler/Compiler.h"
#include "Compiler/HopperOptions.h"

namespace kernelc {

struct Switches {
  static Switches of(const CompileOptions &options) {
    return options.switches ? *options.switches : Switches();
  }
  void applyTo(CompileOptions &options) const {
    options.switches = std::make_shared<const Switches>(*this);
  }

  /// Shape the code for the vector width and register count of this level,
  /// whichever level's instructions it uses.
  std::optional<CpuIsa> vectorShape;
  HopperOptions hopper;
};

} // namespace kernelc

#endif // KERNELC_COMPILER_SWITCHES_H
