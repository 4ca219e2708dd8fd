cmake_policy(VERSION 3.20)

# kernelc_add_module(<target> <file.mlir> [NAME <name>] [TARGETS <target>...]
#                    [CPU_ISAS <level>...] [TRACE])
#
# Compiles the kernels of a file at build time, and links the module into
# <target>, whose sources find it in "<name>.kmod.h" as `<name>_kmod` and
# `<name>_kmod_size`. The name is that of the file unless NAME gives one.
#
# The program may run on another machine, so by default the module has code for
# every level of the target's CPU architecture. To cross-compile, set
# KERNELC_TRANSLATE to a kernel-translate that runs on the build machine.
function(kernelc_add_module target source)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "TRACE" "NAME" "TARGETS;CPU_ISAS")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kernelc_add_module: unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(DEFINED ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "kernelc_add_module: ${ARG_KEYWORDS_MISSING_VALUES} needs a value")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "kernelc_add_module: there is no target ${target}")
  endif()

  if(source MATCHES "\\$<")
    message(FATAL_ERROR "kernelc_add_module: the file's name may hold no generator "
                        "expression, but is ${source}")
  endif()

  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  if(NOT DEFINED ARG_NAME)
    cmake_path(GET source STEM LAST_ONLY ARG_NAME)
  endif()
  string(MAKE_C_IDENTIFIER "${ARG_NAME}" name)
  if(TARGET ${target}-${name}-kmod)
    message(FATAL_ERROR "kernelc_add_module: ${target} has a module named ${name} "
                        "already; give this one another with NAME")
  endif()

  if(NOT DEFINED ARG_TARGETS)
    set(ARG_TARGETS cpu)
  endif()
  list(JOIN ARG_TARGETS , targets)
  set(flags --target=${targets})
  if("cpu" IN_LIST ARG_TARGETS)
    string(REGEX REPLACE "^(AMD64|amd64)$" x86_64 architecture "${CMAKE_SYSTEM_PROCESSOR}")
    string(REGEX REPLACE "^(ARM64|arm64)$" aarch64 architecture "${architecture}")
    list(APPEND flags --cpu-arch=${architecture})
  endif()
  if(DEFINED ARG_CPU_ISAS)
    list(JOIN ARG_CPU_ISAS , levels)
    list(APPEND flags --cpu-isa=${levels})
  endif()
  if(ARG_TRACE)
    list(APPEND flags --trace)
  endif()

  set(translate kernelc::kernel-translate)
  if(KERNELC_TRANSLATE)
    set(translate "${KERNELC_TRANSLATE}")
    if(NOT TARGET "${translate}" AND NOT IS_ABSOLUTE "${translate}")
      find_program(KERNELC_TRANSLATE_PATH "${translate}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
      set(translate "${KERNELC_TRANSLATE_PATH}")
    endif()
  endif()
  # Two static libraries of one program may have modules of one name.
  string(SHA1 owner ${target})
  string(SUBSTRING ${owner} 0 12 owner)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernelc")
  set(module "${folder}/${name}.kmod")
  set(embedded "${module}.cpp")
  if(CMAKE_C_COMPILER_LOADED)
    set(embedded "${module}.c")
  endif()
  set(embed "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernelcEmbedModule.cmake")

  file(CONFIGURE OUTPUT "${module}.h" @ONLY CONTENT [[
/* Written by kernelc_add_module. Pass these to kernelcModuleDeserialize. */
#pragma once

#include <stddef.h>

#define @name@_kmod @name@_kmod_@owner@
#define @name@_kmod_size @name@_kmod_size_@owner@

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((visibility("hidden"))) extern const unsigned char @name@_kmod[];
__attribute__((visibility("hidden"))) extern const size_t @name@_kmod_size;

#ifdef __cplusplus
}
#endif
]])
  add_custom_command(
    OUTPUT "${embedded}" "${module}"
    COMMAND "${translate}" "${source}" ${flags} -o "${module}"
    COMMAND "${CMAKE_COMMAND}" "-DMODULE=${module}" -DNAME=${name}
            "-DOUTPUT=${embedded}" -P "${embed}"
    DEPENDS "${source}" "${translate}" "${embed}"
    COMMENT "Compiling the kernels of ${source}"
    VERBATIM)
  # A command serves only the targets of its own folder, and <target> may be in
  # another.
  add_custom_target(${target}-${name}-kmod DEPENDS "${embedded}")
  add_dependencies(${target} ${target}-${name}-kmod)
  set_source_files_properties("${embedded}" TARGET_DIRECTORY ${target} PROPERTIES
    GENERATED ON SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${embedded}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
