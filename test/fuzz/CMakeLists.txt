# libFuzzer targets, which scripts/fuzz builds and runs. None is built by default.
#
# Each compiles the sources of its reader again, with sanitizers and coverage.
# The linker takes those first, and the rest from the ordinary libraries.

find_package(ZLIB REQUIRED)

set(sanitizers -fsanitize=address,undefined -fno-sanitize=function,vptr
               -fno-sanitize-recover=all)

# kernelc_add_fuzzer(<reader> <source>... [MLIR]
#                    INSTRUMENT <source>... LINK <library>...)
function(kernelc_add_fuzzer reader)
  cmake_parse_arguments(ARG "MLIR" "" "INSTRUMENT;LINK" ${ARGN})
  set(name fuzz-${reader})
  list(TRANSFORM ARG_INSTRUMENT PREPEND ${PROJECT_SOURCE_DIR}/)
  add_library(${name}-reader OBJECT EXCLUDE_FROM_ALL ${ARG_INSTRUMENT})
  target_compile_options(${name}-reader PRIVATE -O1 -fsanitize=fuzzer-no-link)
  # The linter must find each source once.
  set_target_properties(${name}-reader PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

  add_executable(${name} EXCLUDE_FROM_ALL ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${name}-reader ${ARG_LINK})
  target_link_options(${name} PRIVATE ${sanitizers} -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  foreach(target ${name} ${name}-reader)
    target_link_libraries(${target} PUBLIC KernelcHeaders)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib
                                                 ${PROJECT_SOURCE_DIR}/tools)
    target_compile_options(${target} PRIVATE ${sanitizers} -gline-tables-only)
    if(ARG_MLIR)
      # The ordinary precompiled header also keeps LLVM's allocators from
      # poisoning memory, which the packaged libraries would not undo.
      kernelc_use_mlir(${target})
      target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-validate-pch")
    else()
      target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    endif()
  endforeach()
endfunction()

# list_sources(<variable> <library> <regex>): those of its sources that match.
function(list_sources variable library pattern)
  get_target_property(sources ${library} SOURCES)
  get_target_property(folder ${library} SOURCE_DIR)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
  list(FILTER sources INCLUDE REGEX ${pattern})
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

add_library(fuzz-tokens OBJECT EXCLUDE_FROM_ALL TokenMutator.cpp)
kernelc_optimize(fuzz-tokens)

kernelc_add_fuzzer(arrays ArraysFuzzer.cpp
  INSTRUMENT lib/Runtime/Array.cpp lib/Runtime/Npy.cpp tools/kernel-run/Npz.cpp
  LINK KernelRuntime ZLIB::ZLIB)

list_sources(sources KernelRuntime
  "^(CpuExecutable|Extent|LoadedImage|ModuleContents|ModuleFormat|Report|Signature|Gpu/(GpuExecutable|Launch|LoadedVariant|ReportBuffer|TensorMaps))[.]")
kernelc_add_fuzzer(module ModuleFuzzer.cpp
  INSTRUMENT ${sources} LINK KernelRuntime KernelSimulator ZLIB::ZLIB)

list_sources(sources KernelSimulator "^(PTX|Instructions)/")
kernelc_add_fuzzer(ptx PtxFuzzer.cpp
  INSTRUMENT ${sources} LINK fuzz-tokens KernelSimulator)
target_precompile_headers(fuzz-ptx-reader PRIVATE
  $<TARGET_PROPERTY:KernelSimulator,PRECOMPILE_HEADERS>)

# Two sources hold TableGen's code, and take longer to compile than all the rest.
list_sources(sources KernelDialect ".")
list(FILTER sources EXCLUDE REGEX "/(Dialect|GeneratedOps)[.]cpp")
kernelc_add_fuzzer(syntax SyntaxFuzzer.cpp MLIR
  INSTRUMENT ${sources} lib/Compiler/Diagnostics.cpp lib/Compiler/ScreenText.cpp
  LINK fuzz-tokens KernelCompiler)
