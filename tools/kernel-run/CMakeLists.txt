find_package(ZLIB REQUIRED)

# The parts that need no compiler, and that walk over every element.
add_library(KernelRunSupport STATIC Arrays.cpp Inputs.cpp Npz.cpp Options.cpp
                                    Timing.cpp)
target_include_directories(KernelRunSupport PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(KernelRunSupport PUBLIC KernelRuntime PRIVATE ZLIB::ZLIB)
kernelc_optimize(KernelRunSupport)

kernelc_add_mlir_tool(kernel-run kernel-run.cpp Tuning.cpp
  LINK KernelCompiler KernelInterpreter KernelRunSupport KernelTuning)
