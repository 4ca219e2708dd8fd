# kernelc_add_c_test(<name> <library> <source>...)
function(kernelc_add_c_test name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library} Threads::Threads m ${CMAKE_DL_LIBS})
  target_compile_definitions(${name} PRIVATE _POSIX_C_SOURCE=200809L)
  target_compile_options(${name} PRIVATE -pedantic-errors -Wstrict-prototypes)
  # The C++ flags bring a sanitizer's runtime, if the library needs one.
  set_target_properties(${name} PROPERTIES
                        C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
endfunction()

find_package(Threads REQUIRED)
kernelc_add_c_test(c-runtime-test KernelCRuntime runtime-test.c version-1.c)
add_dependencies(c-runtime-test simulated-cuda)
kernelc_add_c_test(c-compiler-test KernelCCompiler compiler-test.c)
