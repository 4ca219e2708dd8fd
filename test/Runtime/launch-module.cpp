//===- launch-module.cpp - A program that links only the runtime ----------===//
//
// usage: launch-module MODULE
//
// Launches the module's kernel, which takes an f32 vector and returns one, on
// 1, 2, 3, and prints the result.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Module.h"

#include <array>
#include <cstdio>

using namespace kernelc;

static Status launchModule(const std::string &path) {
  Expected<Module> module = Module::load(path);
  if (!module)
    return module.error();
  auto executable = module->createExecutable();
  if (!executable)
    return executable.error();

  std::array<float, 3> x = {1, 2, 3};
  std::array<float, 3> y{};
  std::array arguments = {ArrayView::rowMajor(x.data(), DType::F32, {3}),
                          ArrayView::rowMajor(y.data(), DType::F32, {3})};
  Status status = (*executable)->launch(arguments);
  if (status)
    std::printf("%g %g %g\n", y[0], y[1], y[2]);
  return status;
}

int main(int argc, char **argv) {
  Status status =
      argc == 2 ? launchModule(argv[1]) : Error{"usage: launch-module MODULE"};
  if (!status)
    std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status ? 0 : 1;
}
