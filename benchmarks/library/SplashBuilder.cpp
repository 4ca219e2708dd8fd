//===- SplashBuilder.cpp - Builds attention's IR on request ---------------===//
//
// The library builds a kernel only together with its code, so this program does
// the first step alone, for the splash case of cases_masks.py. For each line of
// its input it builds the IR afresh and answers with a line. If the line names
// a file, it also compiles the IR to a module there.
//
//===----------------------------------------------------------------------===//

#include "Attention/Configs.h"

#include <iostream>

using namespace kernelc;
using namespace kernelc::ops;

static Status answer(const std::string &path) {
  constexpr int64_t kSize = 128, kLength = 1024, kHeads = 2;
  static bool elements[kLength * kLength];
  masks::Mask stored = masks::dense(
      ArrayView::rowMajor(elements, DType::Bool, {kLength, kLength}));
  auto mask = masks::ParsedMask::parse(masks::perHead({stored, stored}),
                                       kLength, kLength, kHeads);
  if (!mask)
    return mask.error();
  Expected<KernelSource> source = attn::buildForward(
      {{.type = DType::F32,
        .size = kSize,
        .valueSize = kSize,
        .depthStep = attn::getLimits(Target::Cpu).depthStep,
        .scale = 1,
        .mask = mask->form},
       attn::chooseBlocks(Target::Cpu, DType::F32, kSize).forward});
  if (!source)
    return source.error();
  if (path.empty())
    return {};
  Expected<Module> module = source->compileModule();
  return module ? module->save(path) : module.error();
}

int main() {
  for (std::string path; std::getline(std::cin, path);) {
    if (Status status = answer(path); !status) {
      std::cerr << status.error().message << '\n';
      return 1;
    }
    std::cout << "built\n" << std::flush;
  }
}
