cmake_minimum_required(VERSION 3.20)
project(polynomial LANGUAGES CXX)

find_package(kernelc 0.1 REQUIRED)

add_executable(polynomial polynomial.cpp)
target_link_libraries(polynomial PRIVATE kernelc::cxx)
