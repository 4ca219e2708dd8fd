find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Links no LLVM, so that a program which only launches modules stays small.
add_library(KernelRuntime STATIC
  Arguments.cpp
  Array.cpp
  CpuExecutable.cpp
  CpuLaunch.cpp
  CpuTarget.cpp
  DefaultThreadPool.cpp
  Device.cpp
  Executable.cpp
  Extent.cpp
  File.cpp
  Gpu/Contexts.cpp
  Gpu/Driver.cpp
  Gpu/GpuDevice.cpp
  Gpu/GpuExecutable.cpp
  Gpu/Launch.cpp
  Gpu/LoadedVariant.cpp
  Gpu/ReportBuffer.cpp
  Gpu/Simulated.cpp
  Gpu/Staging.cpp
  Gpu/Stream.cpp
  Gpu/TensorMaps.cpp
  Imports.cpp
  LoadedImage.cpp
  Memory.cpp
  Module.cpp
  ModuleContents.cpp
  ModuleFormat.cpp
  Npy.cpp
  Report.cpp
  Scalar.cpp
  Signature.cpp
  Stop.cpp
  Trace.cpp
  WorkerPool.cpp
)
target_link_libraries(KernelRuntime
  PUBLIC KernelcHeaders
  PRIVATE KernelSimulator Threads::Threads ZLIB::ZLIB
          ${CMAKE_DL_LIBS})
kernelc_optimize(KernelRuntime)
