//===- Kernel.cpp - What the typed interface adds to the builder ----------===//

#include "Builder/Kernel.h"

#include "State.h"

#include <algorithm>
#include <numeric>

namespace kernelc::builder {

Expected<KernelSource> Kernel::finish(Location at) {
  Expected<std::string> text = finishText(at);
  if (!text)
    return text.error();
  return KernelSource::fromKernel(state->getKernel(), std::move(*text),
                                  "<built kernel>");
}

void Kernel::emitGrid(std::span<const Axis> axes,
                      std::span<const GridMemory> memory, const GridBody &body,
                      const GridHints &hints, Location at) {
  std::vector<BlockSpec> specs;
  std::vector<Scratch> scratch;
  for (const GridMemory &entry : memory) {
    if (const auto *spec = std::get_if<BlockSpec>(&entry))
      specs.push_back(*spec);
    else
      scratch.push_back(*std::get_if<Scratch>(&entry));
  }
  auto run = [&](const Values &point, const std::vector<Ref> &refs) {
    auto nextBlock = refs.begin();
    auto nextScratch = nextBlock + std::ssize(specs);
    std::vector<Ref> ordered;
    for (const GridMemory &entry : memory)
      ordered.push_back(std::holds_alternative<BlockSpec>(entry)
                            ? *nextBlock++
                            : *nextScratch++);
    body(point, ordered);
  };
  Builder::grid({axes.begin(), axes.end()}, specs, scratch, run, hints, at);
}

Builder detail::findBuilder(const Operands &operands, Location at) {
  for (const Operand &operand : operands)
    if (const Value *value = operand.getValue())
      return value->getBuilder();
  Builder orphan("orphan", at);
  orphan.fail("at least one operand must be a value", at);
  return orphan;
}

Value expand(const Value &x, int64_t dim, Location at) {
  Builder builder = x.getBuilder();
  int64_t rank = x.getRank() + 1;
  if (dim < -rank || dim >= rank) {
    builder.fail("there is no dimension " + std::to_string(dim) + " at rank " +
                     std::to_string(rank),
                 at);
    return x;
  }
  dim = (dim + rank) % rank;
  Shape shape(x.getShape().begin(), x.getShape().end());
  shape.insert(shape.begin() + dim, 1);
  Shape dims(rank);
  std::iota(dims.begin(), dims.end(), 0);
  dims.erase(dims.begin() + dim);
  return builder.broadcast(x, shape, dims, at);
}

Value transpose(const Value &x, Shape permutation, Location at) {
  if (permutation.empty()) {
    permutation.resize(std::max<int64_t>(x.getRank(), 2));
    std::iota(permutation.begin(), permutation.end(), 0);
    std::swap(permutation.end()[-2], permutation.back());
  }
  return x.getBuilder().transpose(x, permutation, at);
}

Value reduce(Elementwise op, const Value &x, const Over &dims, Location at) {
  Builder builder = x.getBuilder();
  if (dims.dims.empty())
    builder.fail("a reduction must name a dimension", at);
  Value result = builder.reduce({x}, dims.dims, op, at).front();
  if (!dims.isKept)
    return result;

  Shape shape;
  Shape remaining;
  for (int64_t dim = 0; dim < x.getRank(); ++dim) {
    bool isReduced = std::ranges::count(dims.dims, dim) ||
                     std::ranges::count(dims.dims, dim - x.getRank());
    shape.push_back(isReduced ? 1 : x.getShape()[dim]);
    if (!isReduced)
      remaining.push_back(dim);
  }
  return builder.broadcast(result, shape, remaining, at);
}

} // namespace kernelc::builder
