# The builder's headers need no MLIR, so neither do these sources.
add_library(KernelLibrary STATIC
  Checks.cpp
  Launcher.cpp
  Op.cpp
)
target_link_libraries(KernelLibrary PUBLIC KernelBuilder)
target_precompile_headers(KernelLibrary PRIVATE <Builder/Kernel.h>)
