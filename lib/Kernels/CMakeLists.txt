# The builder's headers need no MLIR, so neither do these sources.
add_library(KernelLibrary STATIC
  Checks.cpp
  Contraction.cpp
  Launcher.cpp
  Lmcache/Cdf.cpp
  Lmcache/Coder.cpp
  Lmcache/Ops.cpp
  Lmcache/Rotation.cpp
  Matmul.cpp
  Norms.cpp
  Op.cpp
  Registry.cpp
  Rows.cpp
  Softmax.cpp
  Views.cpp
)
target_link_libraries(KernelLibrary PUBLIC KernelBuilder)
target_precompile_headers(KernelLibrary PRIVATE <Builder/Kernel.h>)
