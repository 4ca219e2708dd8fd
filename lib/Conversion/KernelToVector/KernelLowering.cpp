//===- KernelLowering.cpp - Scalar code, refs and control flow ------------===//

#include "KernelLowering.h"

#include "Runtime/CpuAbi.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

Values KernelLowering::getScalars(ValueRange values) const {
  return llvm::map_to_vector<6>(values,
                                [&](Value value) { return getScalar(value); });
}

void KernelLowering::bind(ValueRange values, ArrayRef<Value> lowered) {
  for (auto [value, replacement] : llvm::zip_equal(values, lowered))
    scalars[value] = replacement;
}

RefDescriptor KernelLowering::getConstant(DenseElementsAttr tile) {
  LLVM::GlobalOp &global = module.constants[tile];
  if (!global) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(func);
    std::string bytes = getStoredBytes(tile);
    global = LLVM::GlobalOp::create(
        b, LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "tile." + std::to_string(module.constants.size()),
        b.getStringAttr(bytes), kernelc::abi::kBufferAlignment);
  }
  RefDescriptor ref = RefDescriptor::getBuffer(
      b, tile.getElementType(), LLVM::AddressOfOp::create(b, global),
      tile.getType().getShape());
  ref.hasSlack = false;
  return ref;
}

Values KernelLowering::lowerBlock(Block &block, ArrayRef<Value> arguments) {
  bind(block.getArguments().take_front(arguments.size()), arguments);
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      return getScalars(op.getOperands());
    lowerOp(&op);
  }
  return {};
}

void KernelLowering::lowerOp(Operation *op) {
  Location outer = b.getLoc();
  b.setLoc(op->getLoc());
  TypeSwitch<Operation *>(op)
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp, AccessOpInterface, ViewOp,
            ScratchOp, RowLoopOp, TemporaryOp, CacheOp, PackOp, GridOp>(
          [&](auto known) { lower(known); })
      .Case([&](FusionOp fusion) { lowerFusion(*this, fusion); })
      .Case([&](SizeOp size) {
        scalars[size] = sizes[*func.findSize(size.getSizeName())];
      })
      .Case([&](DimOp dim) {
        scalars[dim] = getRef(dim.getRef()).dims[dim.getDim()].size;
      })
      .Case([&](EdgeOp edge) {
        scalars[edge] = getRef(edge.getRef()).dims[edge.getDim()].high;
      })
      .Case([&](NumWorkersOp workers) {
        scalars[workers] =
            b.loadField(b.getI64Type(), current.worker,
                        offsetof(kernelc::abi::Worker, numWorkers));
      })
      .Case([&](AssertOp check) {
        b.ifThen(b.negate(getScalar(check.getCondition())),
                 [&] { emitReport(check); });
      })
      .Case([&](ReportOpInterface report) { emitReport(report); })
      .Default([&](Operation *) {
        // A constant tile is read by the fusions that use it.
        if (!touchesTiles(op))
          bind(op->getResults(),
               b.applyElementwise(op, getScalars(op->getOperands())));
      });
  b.setLoc(outer);
}

void KernelLowering::lower(scf::ForOp op) {
  Values bounds =
      getScalars({op.getLowerBound(), op.getUpperBound(), op.getStep()});
  auto iterate = [&](Value counter, ArrayRef<Value> carried) {
    cast<scf::ForOp>(counter.getParentBlock()->getParentOp())
        .setUnsignedCmp(op.getUnsignedCmp());
    bind(op.getRegionIterArgs(), carried);
    return lowerBlock(*op.getBody(), counter);
  };
  bind(op.getResults(), b.forLoop(bounds[0], bounds[1], bounds[2],
                                  getScalars(op.getInitArgs()), iterate));
}

void KernelLowering::lower(scf::IfOp op) {
  auto lowerBranch = [&](Block *branch) {
    return branch ? lowerBlock(*branch, {}) : Values();
  };
  bind(op.getResults(), b.ifElse(
                            getScalar(op.getCondition()),
                            [&] { return lowerBranch(op.thenBlock()); },
                            [&] { return lowerBranch(op.elseBlock()); }));
}

void KernelLowering::lower(scf::WhileOp op) {
  auto before = [&](ArrayRef<Value> carried) {
    return lowerBlock(*op.getBeforeBody(), carried);
  };
  auto after = [&](ArrayRef<Value> passed) {
    return lowerBlock(*op.getAfterBody(), passed);
  };
  bind(op.getResults(), b.whileLoop(getScalars(op.getInits()), before, after));
}

void KernelLowering::lower(AccessOpInterface op) {
  Address address =
      getRef(op.getRef()).getAddress(b, getScalars(op.getIndices()));
  if (Value result = emitAccess(b, op, address, Value(), [&](Value operand) {
        return getScalar(operand);
      }))
    scalars[op->getResult(0)] = result;
}

void KernelLowering::lower(ViewOp op) {
  SmallVector<Window> windows =
      getWindows(b, op, ranges, [&](Value value) { return getScalar(value); });
  setRef(op, getRef(op.getSource()).getView(b, windows));
}

Value KernelLowering::getArenaPointer(Operation *buffer) {
  int64_t offset =
      buffer->getAttrOfType<IntegerAttr>(kArenaOffsetAttr).getInt();
  return b.offsetPointer(current.arena, b.i64(offset), 1);
}

void KernelLowering::lower(ScratchOp op) {
  auto gap = op->getAttrOfType<IntegerAttr>(kRowGapAttr);
  RefDescriptor ref = RefDescriptor::getBuffer(
      b, op.getType().getElementType(), getArenaPointer(op),
      op.getType().getShape(), /*panelWidth=*/0, gap ? gap.getInt() : 0);
  if (isa<RowLoopOp>(op->getParentOp())) {
    // The memory starts at the first row of the window.
    Values origin(ref.dims.size(), b.i64(0));
    origin.front() = b.sub(b.i64(0), rowWindow->first);
    ref.base = ref.getPointer(b, origin);
  }
  setRef(op, ref);
}

void KernelLowering::lower(RowLoopOp op) {
  auto step = static_cast<int64_t>(op.getStep());
  b.repeat(b.i64(static_cast<int64_t>(op.getRows()) / step), [&](Value chunk) {
    rowWindow = {b.mul(chunk, step), step};
    lowerBlock(*op.getBody(), {});
    rowWindow.reset();
  });
}
