configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Links the whole runtime, so that any use of LLVM in it fails the build.
add_executable(launch-module Runtime/launch-module.cpp)
target_link_libraries(launch-module
                      PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,KernelRuntime>)

# Lets the Python tests drive the simulator.
add_library(simulator-bridge MODULE Simulator/Bridge.cpp)
target_link_libraries(simulator-bridge PRIVATE KernelSimulator)

add_library(simulated-cuda MODULE Runtime/SimulatedCuda.cpp)
target_link_libraries(simulated-cuda PRIVATE KernelSimulator)
# Its simulator is not the one that the process may hold already.
target_link_options(simulated-cuda PRIVATE LINKER:-Bsymbolic)

add_subdirectory(CAPI)
add_subdirectory(unit)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_subdirectory(fuzz)
endif()
