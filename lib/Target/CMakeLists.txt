kernelc_add_mlir_library(KernelTarget
  CpuCodegen.cpp
  CudaToolkit.cpp
  Emitter.cpp
  FatalErrors.cpp
  GpuCodegen.cpp
  ImageLinker.cpp
  Libdevice.cpp
  MaskedAccesses.cpp
  Optimizer.cpp
  StopChecks.cpp
  LINK KernelRuntime)
