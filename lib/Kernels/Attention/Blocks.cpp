//===- Blocks.cpp - Attention's block sizes for each device ---------------===//

#include "Blocks.h"

#include <algorithm>

using namespace kernelc;
using namespace kernelc::ops;
using namespace kernelc::ops::attn;

namespace {
struct Choice {
  Target target;
  /// Of an element. It and the head size are the most that the row serves.
  int64_t bytes;
  int64_t headSize;
  PassBlocks blocks;
};
} // namespace

static constexpr int64_t kAny = INT64_MAX;

/// The first row that serves a call is taken. A block is {queries, keys}.
// clang-format off
static constexpr Choice kChoices[] = {
  // target       bytes  size    forward     dq              dk and dv
  {Target::Cpu,   kAny,  kAny, {{ 96, 128}, std::nullopt,    {128,  96}}},

  {Target::Sm80,  2,     64,   {{128,  64}, Block{128,  64}, { 64, 128}}},
  {Target::Sm80,  2,     128,  {{128,  64}, Block{128,  32}, { 32, 128}}},
  {Target::Sm80,  2,     256,  {{ 64,  32}, Block{ 64,  16}, { 16,  64}}},
  {Target::Sm80,  kAny,  128,  {{ 64,  32}, Block{ 32,  32}, { 32,  32}}},
  {Target::Sm80,  kAny,  kAny, {{ 16,  16}, Block{ 16,  16}, { 16,  16}}},

  {Target::Sm90a, 2,     128,  {{128, 128}, Block{128,  64}, { 64, 128}}},
  {Target::Sm90a, 2,     256,  {{128,  64}, Block{128,  32}, { 32,  64}}},
  {Target::Sm90a, kAny,  128,  {{ 64,  32}, Block{ 64,  32}, { 32,  64}}},
  {Target::Sm90a, kAny,  kAny, {{ 16,  16}, Block{ 16,  16}, { 16,  16}}},
};

//                                     depth  few queries  heads  programs  keys
static constexpr TargetLimits kCpuLimits{ 1, {1,  6, 24},  32,    256,      1024};
static constexpr TargetLimits kGpuLimits{16, {1, 16, 64},  64,    512,      512};
// clang-format on

PassBlocks attn::chooseBlocks(Target target, DType type, int64_t headSize) {
  return std::ranges::find_if(kChoices,
                              [&](const Choice &choice) {
                                return choice.target == target &&
                                       getByteWidth(type) <= choice.bytes &&
                                       headSize <= choice.headSize;
                              })
      ->blocks;
}

const TargetLimits &attn::getLimits(Target target) {
  return target == Target::Cpu ? kCpuLimits : kGpuLimits;
}
