if(NOT DEFINED Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# kernelc_find_python_package(<name>): sets <name>_FOLDER, without importing it.
function(kernelc_find_python_package name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(*u.find_spec('${name}').submodule_search_locations)"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE
    RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} lacks the package ${name}. Run "
                        "scripts/setup, or set KERNELC_BUILD_PYTHON=OFF.")
  endif()
  set(${name}_FOLDER ${folder} PARENT_SCOPE)
endfunction()

kernelc_find_python_package(nanobind)
# Only for the headers of XLA's FFI. Nothing links to it.
kernelc_find_python_package(jaxlib)

find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_FOLDER}/cmake)
nanobind_build_library(nanobind-static AS_SYSINCLUDE)
kernelc_optimize(nanobind-static)

# build/python is an importable package. Its Python files are links to the
# sources, so an edit needs no build.
set(package ${CMAKE_CURRENT_BINARY_DIR}/kernelc)
file(MAKE_DIRECTORY ${package})
foreach(entry
    __init__.py
    _arrays.py
    _compiler
    _cuda.py
    _errors.py
    _module.py
    _runtime.pyi
    _trace.py
    jax
    masks.py
    ops
    py.typed)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kernelc/${entry} ${package}/${entry}
       SYMBOLIC)
endforeach()

# kernelc_add_to_package(<target> <symbols>): exports only what the linker
# pattern <symbols> matches, so that nothing clashes with another LLVM or
# nanobind in the process.
function(kernelc_add_to_package target symbols)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${symbols}; local: *; };")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${package}
    INSTALL_RPATH $ORIGIN)
  install(TARGETS ${target} LIBRARY DESTINATION kernelc COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

# The one copy of the runtime, and so of its threads and memory, that both
# extension modules use.
add_library(KernelSharedRuntime SHARED src/Interrupts.cpp)
target_link_libraries(KernelSharedRuntime
  PUBLIC KernelcHeaders
  PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,KernelRuntime>)
set_target_properties(KernelSharedRuntime PROPERTIES OUTPUT_NAME kernelc_runtime)
set(kernelc_symbols "_ZN7kernelc*; _ZNK7kernelc*")
kernelc_add_to_package(KernelSharedRuntime "${kernelc_symbols}")

# kernelc_add_extension(<name> <source>...)
function(kernelc_add_extension name)
  add_library(${name} MODULE ${ARGN})
  nanobind_extension(${name})
  target_compile_definitions(${name} PRIVATE NB_DOMAIN=kernelc)
  # The shared runtime comes first, so the linker takes nothing from the static
  # one that other libraries bring.
  target_link_libraries(${name} PRIVATE KernelSharedRuntime nanobind-static)
  kernelc_add_to_package(${name} PyInit_${name})
endfunction()

kernelc_add_extension(_runtime
  src/Arrays.cpp
  src/Ops.cpp
  src/Reports.cpp
  src/RuntimeModule.cpp
  src/XlaHandler.cpp
)
target_include_directories(_runtime SYSTEM PRIVATE ${jaxlib_FOLDER}/include)
kernelc_optimize(_runtime)

kernelc_add_extension(_compiler
  src/BuilderBindings.cpp
  src/BuilderOps.cpp
  src/BuilderRegions.cpp
  src/CompilerModule.cpp
  src/MaskBindings.cpp
  src/TuningBindings.cpp
)

add_custom_target(KernelPython DEPENDS _compiler _runtime)
if(SKBUILD)
  include(Wheel.cmake)
  target_link_libraries(_compiler PRIVATE KernelSharedCompiler)
else()
  target_link_libraries(_compiler PRIVATE KernelBuilder KernelCompiler KernelLibrary)
endif()
kernelc_use_mlir(_compiler)
