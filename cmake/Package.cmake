# What `cmake --install` installs: the tools, and the package that
# find_package(kernelc) reads. See docs/embedding.md.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(staged ${PROJECT_BINARY_DIR}/package)

# The public C++ headers. Those that they include are installed with them.
set(public_headers
  Builder/Kernel.h
  Compiler/Compiler.h
  Compiler/Registration.h
  Dialect/Kernel/IR/Ops.h
  Kernels/Attention.h
  Kernels/Lmcache.h
  Kernels/Masks.h
  Kernels/Matmul.h
  Kernels/Norms.h
  Kernels/Softmax.h
  Runtime/GpuDevice.h
  Runtime/Module.h
  Runtime/ThreadPool.h
)
add_custom_command(
  OUTPUT ${staged}/headers.stamp
  COMMAND ${CMAKE_COMMAND}
          "-DHEADERS=${public_headers}"
          "-DFOLDERS=${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include"
          -DDESTINATION=${staged}/include/kernelc
          -DSTAMP=${staged}/headers.stamp
          -P ${templates}/StageHeaders.cmake
  DEPENDS ${templates}/StageHeaders.cmake KernelcGenerated
  DEPFILE ${staged}/headers.stamp.d
  COMMENT "Staging the public headers"
  VERBATIM)
add_custom_target(KernelcStagedHeaders DEPENDS ${staged}/headers.stamp)

# One library for the whole C++ API keeps the many archives behind it private.
# C++ has no stable ABI, so its name changes with every release.
add_library(KernelCxx SHARED)
add_dependencies(KernelCxx KernelcStagedHeaders)
foreach(library KernelLibrary KernelBuilder KernelCompiler KernelDialect KernelRuntime)
  target_sources(KernelCxx PRIVATE $<TARGET_OBJECTS:${library}>)
  target_link_libraries(KernelCxx PRIVATE ${library})
endforeach()
target_include_directories(KernelCxx INTERFACE $<BUILD_INTERFACE:${staged}/include>)
target_compile_features(KernelCxx INTERFACE cxx_std_20)
target_link_options(KernelCxx PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(KernelCxx PROPERTIES
  LINKER_LANGUAGE CXX
  OUTPUT_NAME kernelc-cxx
  SOVERSION ${PROJECT_VERSION}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set_target_properties(KernelCRuntime PROPERTIES EXPORT_NAME runtime)
set_target_properties(KernelCCompiler PROPERTIES EXPORT_NAME compiler)
set_target_properties(KernelCxx PROPERTIES EXPORT_NAME cxx)
set(installed KernelCRuntime KernelCCompiler KernelCxx
              kernel-lsp-server kernel-opt kernel-run kernel-translate)
# None of these needs another, so the only path that they keep is LLVM's.
set_target_properties(${installed} PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${installed} EXPORT kernelc
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kernelc-c ${staged}/include/kernelc
        TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kernelc)
install(EXPORT kernelc NAMESPACE kernelc:: FILE kernelcTargets.cmake
        DESTINATION ${config_folder})
configure_file(${templates}/kernelcConfig.cmake.in ${staged}/kernelcConfig.cmake @ONLY)
write_basic_package_version_file(${staged}/kernelcConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/kernelcConfig.cmake ${staged}/kernelcConfigVersion.cmake
              ${templates}/kernelcAddModule.cmake ${templates}/kernelcEmbedModule.cmake
        DESTINATION ${config_folder})
