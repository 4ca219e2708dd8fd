cmake_minimum_required(VERSION 3.20)
project(axpy LANGUAGES C)

find_package(kernelc 0.1 REQUIRED)

add_executable(axpy axpy.c)
target_link_libraries(axpy PRIVATE kernelc::runtime)
kernelc_add_module(axpy axpy.mlir)
