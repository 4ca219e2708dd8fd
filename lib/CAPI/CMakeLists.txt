add_library(KernelCRuntimeObjects OBJECT
  Boundary.cpp
  Launch.cpp
  Module.cpp
  Signature.cpp
  Trace.cpp
)
target_link_libraries(KernelCRuntimeObjects PUBLIC KernelRuntime)
target_precompile_headers(KernelCRuntimeObjects PRIVATE Handles.h)
kernelc_optimize(KernelCRuntimeObjects)
set_source_files_properties(Boundary.cpp PROPERTIES
  COMPILE_DEFINITIONS KERNELC_VERSION="${PROJECT_VERSION}")

add_library(KernelCCompilerObjects OBJECT Compiler.cpp Ops.cpp)
target_link_libraries(KernelCCompilerObjects PUBLIC KernelcHeaders)
target_precompile_headers(KernelCCompilerObjects REUSE_FROM KernelCRuntimeObjects)
kernelc_optimize(KernelCCompilerObjects)

# kernelc_add_c_library(<target> <file name> <symbol version> <library>...)
#
# Exports the C API alone, under a version of its own, so that nothing clashes
# with another copy of kernelc in the process.
function(kernelc_add_c_library target name version)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_include_directories(${target} INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script}
       CONTENT "${version} { global: kernelc*; local: *; };")
  # The runtime's threads outlive its handles, so dlclose must not unmap it.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${script} LINKER:-z,nodelete LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

# The compiler's library holds the runtime too, so that kernels from modules,
# from IR and from the kernel library share one set of threads and caches.
kernelc_add_c_library(KernelCRuntime kernelc-runtime KERNELC_RUNTIME_1
                      KernelCRuntimeObjects)
kernelc_add_c_library(KernelCCompiler kernelc KERNELC_1
                      KernelCRuntimeObjects KernelCCompilerObjects KernelLibrary)
