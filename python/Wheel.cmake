# What a wheel has beside the extension modules: one library with the compiler,
# LLVM and the code of the tools, and a small program for each tool.

set(tools kernel-lsp-server kernel-opt kernel-run kernel-translate)

add_library(KernelSharedCompiler SHARED)
target_link_libraries(KernelSharedCompiler PRIVATE KernelSharedRuntime ${tools})
foreach(library KernelBuilder KernelCompiler KernelLibrary KernelTuning)
  target_sources(KernelSharedCompiler PRIVATE $<TARGET_OBJECTS:${library}>)
  target_link_libraries(KernelSharedCompiler PRIVATE ${library})
endforeach()
target_link_options(KernelSharedCompiler PRIVATE LINKER:--no-undefined)
set_target_properties(KernelSharedCompiler PROPERTIES OUTPUT_NAME kernelc_compiler)
kernelc_add_to_package(KernelSharedCompiler "${kernelc_symbols}; _Z*kernel_*_main*")

foreach(tool IN LISTS tools)
  string(MAKE_C_IDENTIFIER ${tool} function)
  file(CONFIGURE OUTPUT ${tool}.cpp CONTENT [[
int @function@_main(int argc, char **argv);
int main(int argc, char **argv) { return @function@_main(argc, argv); }
]])
  add_executable(${tool}-program ${CMAKE_CURRENT_BINARY_DIR}/${tool}.cpp)
  target_link_libraries(${tool}-program PRIVATE KernelSharedCompiler)
  set_target_properties(${tool}-program PROPERTIES
    OUTPUT_NAME ${tool}
    INSTALL_RPATH $ORIGIN/..)
  install(TARGETS ${tool}-program DESTINATION kernelc/bin COMPONENT python)
  add_dependencies(KernelPython ${tool}-program)
endforeach()
install(FILES _kernelc_tools.py DESTINATION . COMPONENT python)
