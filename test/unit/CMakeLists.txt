find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

# kernelc_add_unit_test(<name> <source>... [MLIR] [LINK <library>...])
#
# A GoogleTest program whose cases ctest runs. It may include the private
# headers of lib/ and tools/. MLIR adds upstream MLIR and the precompiled header.
function(kernelc_add_unit_test name)
  cmake_parse_arguments(ARG "MLIR" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK} GTest::gmock_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib
                                             ${PROJECT_SOURCE_DIR}/tools)
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(ARG_MLIR)
    kernelc_use_mlir(${name})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300 ENVIRONMENT KERNELC_CACHE=0)
endfunction()

kernelc_add_unit_test(RuntimeTests
  Runtime/CpuLaunchTest.cpp
  Runtime/ExecutableTest.cpp
  Runtime/FileTest.cpp
  Runtime/ModuleTest.cpp
  Runtime/ReportTest.cpp
  Runtime/SignatureTest.cpp
  Runtime/VariantTest.cpp
  LINK KernelRuntime)
target_precompile_headers(RuntimeTests PRIVATE <gmock/gmock.h>)

kernelc_add_unit_test(GpuRuntimeTests
  Runtime/GpuDriverTest.cpp
  Runtime/GpuLaunchTest.cpp
  LINK KernelRuntime KernelSimulator)
target_precompile_headers(GpuRuntimeTests REUSE_FROM RuntimeTests)
add_dependencies(GpuRuntimeTests simulated-cuda)

kernelc_add_unit_test(TuningTests Tuning/CompareTest.cpp Tuning/TunerTest.cpp
                      MLIR LINK KernelTuning)

kernelc_add_unit_test(CompilerTests
  Compiler/CompilerTest.cpp
  Target/CpuCodegenTest.cpp
  Target/GpuCodegenTest.cpp
  MLIR
  LINK KernelCompiler)

kernelc_add_unit_test(BuilderTests Builder/KernelTest.cpp MLIR LINK KernelBuilder)

kernelc_add_unit_test(KernelCPUTests Dialect/RegisterTileTest.cpp
                      LINK KernelCPUAnalysis)

kernelc_add_unit_test(KernelGPUTests Dialect/LayoutTest.cpp MLIR
                      LINK KernelGPUAnalysis)

kernelc_add_unit_test(LibraryTests
  Kernels/AttentionTest.cpp
  Kernels/LmcacheTest.cpp
  Kernels/OpsTest.cpp
  LINK KernelLibrary)
