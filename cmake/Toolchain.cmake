# Compiler flags, the linker and the build cache.

# The Develop build type keeps assertions and compiles quickly. Passes spend
# most of their time inside the packaged MLIR and LLVM, so only targets that call
# kernelc_optimize, and a few sources, gain much from optimisation.
function(kernelc_optimize target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Develop>:-O2>)
endfunction()

add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers)

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_link_options(-fuse-ld=lld)
  # Without timestamps ccache can reuse a precompiled header.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

find_program(KERNELC_CCACHE ccache)
if(KERNELC_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${KERNELC_CCACHE})
endif()
