//===- Prefetcher.cpp - Fetching the next rows during these ---------------===//

#include "Prefetcher.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

/// Shorter rows gain less than a prefetch for each vector costs.
constexpr int64_t kMinRowLength = 64;

/// About how many instructions a vector of `fusion` takes.
static int64_t estimateCost(FusionOp fusion) {
  constexpr int64_t kPolynomialCost = 16;
  int64_t cost = 0;
  for (Operation &op : *fusion.getBody()) {
    if (isa<math::MathDialect>(op.getDialect()))
      cost += kPolynomialCost;
    else if (!isa<arith::ConstantOp, BroadcastOp>(op))
      ++cost;
  }
  return cost;
}

/// The nests of `block` that walk `domain`; none if a dot keeps it busy.
static SmallVector<FusionOp> findChain(Block &block, ArrayRef<int64_t> domain) {
  SmallVector<FusionOp> chain;
  for (FusionOp fusion : block.getOps<FusionOp>()) {
    Operation *anchor = fusion.getAnchor();
    if (isa_and_nonnull<MicrokernelOp>(anchor))
      return {};
    if (fusion.getDomain() == domain && (!anchor || isa<ReduceOp>(anchor)))
      chain.push_back(fusion);
  }
  return chain;
}

/// The moving windows of arrays that `chain` reads or writes whole.
static SetVector<Value> findWindows(ArrayRef<FusionOp> chain) {
  SetVector<Value> windows;
  for (FusionOp fusion : chain) {
    for (auto access : fusion.getOps<AccessOpInterface>()) {
      auto view = access.getRef().getDefiningOp<ViewOp>();
      if (view && access.getIndices().empty() &&
          view.getType().getShape() == fusion.getDomain() &&
          !view.getDynamicOffsets().empty() && !isBuffer(getRootRef(view)))
        windows.insert(view);
    }
  }
  return windows;
}

/// Whether `ref` exists when `fusion` runs, given that its block uses it.
static bool isDefinedBefore(Value ref, FusionOp fusion) {
  Operation *view = ref.getDefiningOp();
  return view->getBlock() != fusion->getBlock() ||
         view->isBeforeInBlock(fusion);
}

Prefetcher::Prefetcher(KernelLowering &kernel, FusionOp fusion)
    : kernel(kernel) {
  ArrayRef<int64_t> domain = fusion.getDomain();
  if (domain.size() > 2 || domain.back() < kMinRowLength)
    return;
  SmallVector<FusionOp> chain = findChain(*fusion->getBlock(), domain);
  if (chain.size() < 2)
    return;

  // Each window goes to the nest with the most work for each that it fetches.
  SmallVector<int64_t> costs = llvm::map_to_vector(chain, estimateCost);
  SmallVector<int64_t> shares(chain.size(), 1);
  for (Value window : findWindows(chain)) {
    size_t best = chain.size() - 1;
    for (size_t nest = 0; nest < chain.size(); ++nest)
      if (isDefinedBefore(window, chain[nest]) &&
          costs[nest] * shares[best] > costs[best] * shares[nest])
        best = nest;
    shares[best] *= 2;
    if (chain[best] == fusion &&
        isOneInteger(kernel.getRef(window).dims.back().stride))
      streams.push_back({&kernel.getRef(window), Value()});
  }
}

void Prefetcher::startRow(ArrayRef<Value> index) {
  CodeBuilder &b = kernel.b;
  for (auto &[ref, nextRow] : streams) {
    // Programs that run one after another mostly take neighbouring windows. A
    // wrong guess costs only time: a prefetch never faults.
    Values next(index);
    bool inSteps = kernel.rowWindow && index.size() == 2;
    next.front() = inSteps ? b.add(next.front(), kernel.rowWindow->count)
                           : b.add(next.front(), ref->dims.front().high);
    nextRow = ref->getPointer(b, next);
  }
}

void Prefetcher::fetch(Value column, int64_t lanes) {
  CodeBuilder &b = kernel.b;
  for (auto [ref, nextRow] : streams) {
    int64_t bytes = getElementBytes(ref->element);
    for (int64_t lane = 0; lane < lanes; lane += kLineBytes / bytes)
      LLVM::Prefetch::create(
          b, b.offsetPointer(nextRow, b.add(column, lane), bytes), /*rw=*/0,
          /*hint=*/3, /*cache=*/1);
  }
}
