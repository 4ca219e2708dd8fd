kernelc_add_mlir_library(KernelCompiler
  BuildIdentity.cpp
  Cache.cpp
  ContextLease.cpp
  CpuCompiler.cpp
  CpuPipeline.cpp
  Diagnostics.cpp
  Environment.cpp
  Executables.cpp
  GpuCompiler.cpp
  GpuPipeline.cpp
  HopperOptions.cpp
  KernelSource.cpp
  Lowering.cpp
  Metadata.cpp
  ModuleCompiler.cpp
  NormalizePipeline.cpp
  ParsedSource.cpp
  Registration.cpp
  ScreenText.cpp
  StageDump.cpp
  Version.cpp

  LINK
  KernelCPUTransforms
  KernelDialect
  KernelGPUTransforms
  KernelInterpreter
  KernelRuntime
  KernelTarget
  KernelMathToInstructions
  KernelToNVVM
  KernelToVector
  KernelTransforms
  KernelUpstreamToLLVM
)
# The compile cache tells one build of the compiler from another by this.
target_link_options(KernelCompiler INTERFACE LINKER:--build-id)
set_source_files_properties(Version.cpp PROPERTIES
  COMPILE_DEFINITIONS KERNELC_VERSION="${PROJECT_VERSION}")
# This looks at each character, and is otherwise half of a hit in the cache.
set_source_files_properties(ScreenText.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Develop>:-O2> SKIP_PRECOMPILE_HEADERS ON)
