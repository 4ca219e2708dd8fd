find_package(benchmark REQUIRED CONFIG)

add_executable(kernel-benchmarks
  Blocks.cpp
  kernel-benchmarks.cpp
  Peers.cpp
  Workload.cpp
)
target_link_libraries(kernel-benchmarks
  PRIVATE KernelCompare KernelCompiler KernelRunSupport benchmark::benchmark)
target_include_directories(kernel-benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(kernel-benchmarks
  PRIVATE KERNELC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Each f16 operation must round, as LMCache's do.
add_library(lmcache-loops MODULE library/LmcacheLoops.cpp)
target_compile_options(lmcache-loops PRIVATE
  -O3 -ffp-contract=off -fexcess-precision=16
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64-v3>)
set_target_properties(lmcache-loops PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(snake-loops MODULE latency/SnakeLoops.cpp)
target_compile_options(snake-loops PRIVATE
  -O3 $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64-v3>)
set_target_properties(snake-loops PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(peaks MODULE library/Peaks.cpp)
target_compile_options(peaks PRIVATE -O2)
set_target_properties(peaks PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(splash-builder library/SplashBuilder.cpp)
target_link_libraries(splash-builder PRIVATE KernelLibrary)
target_include_directories(splash-builder
                           PRIVATE ${PROJECT_SOURCE_DIR}/lib/Kernels)
