add_executable(example-attention attention.cpp)
target_link_libraries(example-attention PRIVATE KernelBuilder)

# The embed-* folders are projects of their own, which the tests build against
# the installed package. This target only shows their sources to the linter.
add_library(ExamplesToLint OBJECT EXCLUDE_FROM_ALL
  embed-cpp/polynomial.cpp
  embed-mlir/nan-opt.cpp
)
target_include_directories(ExamplesToLint SYSTEM PRIVATE
                           ${PROJECT_BINARY_DIR}/package/include)
add_dependencies(ExamplesToLint KernelcStagedHeaders)
kernelc_use_mlir(ExamplesToLint)
