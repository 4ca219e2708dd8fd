# Helpers that declare the project's targets.

# The project's own headers. Targets that must not see LLVM link only this.
add_library(KernelcHeaders INTERFACE)
target_include_directories(KernelcHeaders
                           INTERFACE ${PROJECT_SOURCE_DIR}/include)

# Upstream MLIR and LLVM, and the headers that TableGen writes.
add_library(KernelcMLIR INTERFACE)
target_include_directories(KernelcMLIR SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
target_include_directories(KernelcMLIR INTERFACE ${PROJECT_SOURCE_DIR}/cmake)
target_link_libraries(KernelcMLIR INTERFACE KernelcHeaders)
if(SKBUILD)
  # A wheel carries what it needs of LLVM. The targets of the static libraries
  # would bring the shared ones too, hence the files.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a)
  find_library(KERNELC_ZSTD NAMES zstd libzstd.so.1 REQUIRED)
  target_link_libraries(KernelcMLIR INTERFACE
                        "$<LINK_GROUP:RESCAN,${archives}>" z ${KERNELC_ZSTD})
  # Loading the system's libstdc++ would break a later import that needs a newer.
  add_link_options(-static-libstdc++ LINKER:--gc-sections LINKER:--as-needed)
else()
  target_link_libraries(KernelcMLIR INTERFACE MLIR LLVM)
endif()

add_custom_target(KernelcGenerated)

# A precompiled header is valid for one optimisation level, hence two.
function(kernelc_add_precompiled_header name header)
  set(anchor ${PROJECT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${anchor} CONTENT "")
  add_library(${name} OBJECT ${anchor})
  target_link_libraries(${name} PRIVATE KernelcMLIR)
  add_dependencies(${name} KernelcGenerated)
  target_precompile_headers(${name} PRIVATE ${header})
endfunction()
kernelc_add_precompiled_header(KernelcPCH <pch/Passes.h>)
kernelc_add_precompiled_header(KernelcOptimizedPCH <pch/IR.h>)
kernelc_optimize(KernelcOptimizedPCH)

# kernelc_use_mlir(<target> [OPTIMIZE])
function(kernelc_use_mlir target)
  target_link_libraries(${target} PUBLIC KernelcMLIR)
  add_dependencies(${target} KernelcGenerated)
  # CMake compiles executables with -fPIE, which the header would not match.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  if("OPTIMIZE" IN_LIST ARGN)
    kernelc_optimize(${target})
    target_precompile_headers(${target} REUSE_FROM KernelcOptimizedPCH)
  else()
    target_precompile_headers(${target} REUSE_FROM KernelcPCH)
  endif()
endfunction()

# kernelc_add_mlir_library(<name> <source>... [OPTIMIZE] [LINK <library>...])
function(kernelc_add_mlir_library name)
  cmake_parse_arguments(ARG "OPTIMIZE" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(ARG_OPTIMIZE)
    kernelc_use_mlir(${name} OPTIMIZE)
  else()
    kernelc_use_mlir(${name})
  endif()
endfunction()

# kernelc_optimize_lightly(<source>...): in a Develop build, optimises sources
# of libraries that are otherwise not. It adds about a second to each, where
# OPTIMIZE, whose header holds less, would add five.
function(kernelc_optimize_lightly)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    return()
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    # Clang would refuse the precompiled header for its level alone.
    set_property(SOURCE ${source} DIRECTORY ${folder} APPEND PROPERTY COMPILE_OPTIONS
                 "$<$<CONFIG:Develop>:-O1;-Xclang;-fno-validate-pch>")
  endforeach()
endfunction()

# kernelc_add_mlir_tool(<name> <source>... [LINK <library>...])
function(kernelc_add_mlir_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  if(SKBUILD)
    # In a wheel the tools share one copy of the compiler. See python/Wheel.cmake.
    add_library(${name} OBJECT ${ARG_UNPARSED_ARGUMENTS})
    string(MAKE_C_IDENTIFIER ${name} function)
    target_compile_definitions(${name} PRIVATE main=${function}_main)
  else()
    add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  endif()
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  kernelc_use_mlir(${name})
endfunction()

find_program(KERNELC_TABLEGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# kernelc_tablegen(<output> <source.td> <mlir-tblgen flag>...)
function(kernelc_tablegen output source)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE upstream)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${KERNELC_TABLEGEN} ${ARGN} -I${PROJECT_SOURCE_DIR}/include ${upstream}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed -o ${path}
            -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d
    COMMENT "Generating ${output}")
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${path})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${path})
  add_dependencies(KernelcGenerated ${name})
endfunction()
