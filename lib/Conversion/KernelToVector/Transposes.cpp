//===- Transposes.cpp - Nests whose loads all run across their rows -------===//
//
// Such a nest would gather every element. Instead it computes a square in
// vectors that run down the columns, and turns that square in registers.
//
//===----------------------------------------------------------------------===//

#include "Nests.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

/// A smaller square is no faster than gathers, and a larger one spills.
constexpr int64_t kMinSide = 4;
constexpr int64_t kMaxSide = 16;
constexpr unsigned kMaxOps = 24;

/// Counts the loads that `tile` reads down their columns. Fails at any other.
static bool countTurnedLoads(Value tile, bool isTurned, int &loads,
                             unsigned &budget) {
  Operation *op = tile.getDefiningOp();
  if (!isTileType(tile.getType()) || matchPattern(tile, m_Constant()))
    return true;
  if (budget-- == 0)
    return false;
  if (auto load = dyn_cast<LoadOp>(op)) {
    ++loads;
    return isTurned && load.coversWholeRef();
  }
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    ArrayRef<int64_t> order = transpose.getPermutation();
    return !isTurned && order.end()[-2] == std::ssize(order) - 1 &&
           countTurnedLoads(op->getOperand(0), true, loads, budget);
  }
  return (isElementwise(op) || isa<SliceOp>(op)) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return countTurnedLoads(operand, isTurned, loads, budget);
         });
}

/// Each round moves one bit of the lane's number into that of the vector.
static Values turn(CodeBuilder &b, Values square) {
  int64_t side = std::ssize(square);
  for (int64_t bit = 1; bit < side; bit *= 2) {
    Values next(side);
    for (int64_t row = 0; row < side; ++row) {
      auto picked = llvm::map_to_vector(llvm::seq(side), [&](int64_t lane) {
        return (lane & bit ? side : 0) + (lane & ~bit) + (row & bit);
      });
      next[row] = vector::ShuffleOp::create(b, square[row & ~bit],
                                            square[row | bit], picked);
    }
    square = next;
  }
  return square;
}

bool cpu::lowerTransposed(Nest &nest) {
  CodeBuilder &b = nest.b;
  ArrayRef<int64_t> domain = nest.domain;
  auto stores = nest.fusion.getOps<StoreOp>();
  if (nest.anchor || nest.kernel.rowWindow || domain.size() < 2 ||
      nest.laneDim != domain.size() - 1 || !llvm::hasSingleElement(stores))
    return false;
  StoreOp store = *stores.begin();
  unsigned rowDim = nest.laneDim - 1;
  int64_t rows = domain[rowDim];
  int64_t side =
      std::min({nest.lanes, kMaxSide,
                static_cast<int64_t>(llvm::bit_floor<uint64_t>(rows))});
  Type element = getLoweredElementType(store.getValue().getType());
  int loads = 0;
  unsigned budget = kMaxOps;
  if (side < kMinSide || !store.coversWholeRef() || element.isInteger(1) ||
      !countTurnedLoads(store.getValue(), false, loads, budget) || loads == 0)
    return false;

  // The loops to and from the square stay rolled, so it lives on the stack.
  Type type = getLanesType(element, side);
  int64_t bytes = side * getElementBytes(element);
  Value square = b.allocateOnStack(side * bytes);
  auto locate = [&](Value line) {
    return b.offsetPointer(square, line, bytes);
  };
  auto countLines = [&](Value first, int64_t extent) {
    return extent % side == 0 ? b.i64(side)
                              : b.min(b.sub(b.i64(extent), first), b.i64(side));
  };
  auto moveSquare = [&](Values index, Value top, Value left) {
    b.repeat(countLines(left, nest.rowLength), [&](Value line) {
      index[rowDim] = b.i64(0);
      index.back() = b.add(left, line);
      TileEvaluator evaluator(nest.kernel, {rows, side, top, true});
      Value column = evaluator.evaluate(store.getValue(), {index, rowDim});
      LLVM::StoreOp::create(b, b.splat(column, side), locate(line));
    });
    Values lines;
    for (int64_t line = 0; line < side; ++line)
      lines.push_back(LLVM::LoadOp::create(b, type, locate(b.i64(line))));
    for (auto [line, row] : llvm::enumerate(turn(b, lines)))
      LLVM::StoreOp::create(b, row, locate(b.i64(static_cast<int64_t>(line))));
    b.repeat(countLines(top, rows), [&](Value line) {
      index[rowDim] = b.add(top, line);
      index.back() = b.i64(0);
      TileEvaluator(nest.kernel, {nest.rowLength, side, left, true})
          .store(nest.kernel.getRef(store.getRef()), {index, nest.laneDim},
                 LLVM::LoadOp::create(b, type, locate(line)));
    });
  };

  Values index(domain.size());
  auto loopFrom = [&](auto &self, unsigned dim) -> void {
    if (dim < rowDim)
      return b.repeat(b.i64(domain[dim]), [&](Value position) {
        index[dim] = position;
        self(self, dim + 1);
      });
    // The inner loop follows the rows of the source.
    b.repeat(
        b.i64(llvm::divideCeilSigned(nest.rowLength, side)), [&](Value across) {
          b.repeat(b.i64(llvm::divideCeilSigned(rows, side)), [&](Value down) {
            moveSquare(index, b.mul(down, side), b.mul(across, side));
          });
        });
  };
  loopFrom(loopFrom, 0);
  return true;
}
