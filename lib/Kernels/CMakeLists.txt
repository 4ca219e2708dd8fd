# The builder's headers need no MLIR, so neither do these sources.
add_library(KernelLibrary STATIC
  Attention/Backward.cpp
  Attention/Blocks.cpp
  Attention/Forward.cpp
  Attention/Inputs.cpp
  Attention/Ops.cpp
  Checks.cpp
  Contraction.cpp
  Launcher.cpp
  Lmcache/Cdf.cpp
  Lmcache/Coder.cpp
  Lmcache/Ops.cpp
  Lmcache/Rotation.cpp
  Masks/Constructors.cpp
  Masks/Drawings.cpp
  Masks/Parsed.cpp
  Masks/Plan.cpp
  Masks/SnakeOrder.cpp
  Matmul.cpp
  Norms.cpp
  Op.cpp
  Registry.cpp
  Rows.cpp
  Softmax.cpp
  Tuning.cpp
  Views.cpp
)
target_link_libraries(KernelLibrary PUBLIC KernelBuilder KernelTuning)
target_precompile_headers(KernelLibrary PRIVATE <Builder/Kernel.h>)
# An op's checks and choices run on every call.
kernelc_optimize(KernelLibrary)
