cmake_minimum_required(VERSION 3.20)
# LLVM's package needs C.
project(nan-opt LANGUAGES C CXX)

find_package(kernelc 0.1 REQUIRED COMPONENTS mlir)

add_executable(nan-opt nan-opt.cpp)
target_link_libraries(nan-opt PRIVATE kernelc::mlir)
