//===- GridLowering.cpp - Scalar code, refs and control flow --------------===//

#include "GridLowering.h"

#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

Slots gpu::getSlots(Type tile) { return {getLayout(tile), getShapeOf(tile)}; }

int64_t gpu::countSlots(Type type) {
  return isTileType(type) ? getSlots(type).size() : 1;
}

Value gpu::applyLinearMap(CodeBuilder &b, Value value,
                          ArrayRef<int64_t> images) {
  // Bits that move by the same distance move together.
  std::map<int, int64_t> masks;
  for (auto [from, image] : llvm::enumerate(images))
    for (int to = 0; image >> to; ++to)
      if (image >> to & 1)
        masks[to - static_cast<int>(from)] |= int64_t{1} << from;

  Value result = b.i32(0);
  for (auto [distance, mask] : masks) {
    Value bits = b.binary<arith::AndIOp>(value, b.i32(mask));
    Value amount = b.i32(std::abs(distance));
    bits = distance < 0 ? b.binary<arith::ShRUIOp>(bits, amount)
                        : b.binary<arith::ShLIOp>(bits, amount);
    result = b.binary<arith::XOrIOp>(bits, result);
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

/// What the `bits` of `number` add to coordinate `dim`.
static Value follow(CodeBuilder &b, Value number, ArrayRef<Bit> bits,
                    int64_t dim) {
  return applyLinearMap(b, number, llvm::map_to_vector(bits, [&](Bit bit) {
                          return bit.dim == dim ? bit.step : 0;
                        }));
}

Value GridLowering::getOrigin(const Layout &layout, int64_t dim) {
  return follow(b, thread, layout.getThreadBits(), dim);
}

Value GridLowering::getWarpOrigin(const Layout &layout, int64_t dim) {
  return follow(b, warp, layout.getWarpBits(), dim);
}

Value GridLowering::isBelow(const Layout &layout, int64_t dim, int64_t offset,
                            int64_t extent, int64_t ignored) {
  if ((layout.getThreadMask(dim) & ~ignored) + offset < extent)
    return {};
  Value origin =
      b.binary<arith::AndIOp>(getOrigin(layout, dim), b.i32(~ignored));
  return b.less(origin, b.i32(extent - offset));
}

Value GridLowering::isLive(const Layout &layout, ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> slot) {
  Value live;
  for (auto [dim, extent, offset] : llvm::enumerate(shape, slot))
    live = b.both(live, isBelow(layout, dim, offset, extent));
  return live;
}

Value GridLowering::isFirstReplica(const Layout &layout) {
  int64_t mask = layout.getReplicaMask();
  return mask ? b.equals(b.binary<arith::AndIOp>(thread, b.i32(mask)), 0)
              : Value();
}

Value GridLowering::isLeader() {
  return isInMap ? Value() : b.equals(thread, 0);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

Values GridLowering::getAll(ValueRange values) const {
  Values flat;
  for (Value value : values)
    llvm::append_range(flat, get(value));
  return flat;
}

void GridLowering::bind(ValueRange values, ArrayRef<Value> flat) {
  for (Value value : values) {
    int64_t count = countSlots(value.getType());
    set(value, flat.take_front(count));
    flat = flat.drop_front(count);
  }
}

Values GridLowering::lowerBlock(Block &block, ArrayRef<Value> arguments) {
  bind(block.getArguments(), arguments);
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      return getAll(op.getOperands());
    lowerOp(&op);
  }
  return {};
}

void GridLowering::lowerOp(Operation *op) {
  Location outer = b.getLoc();
  b.setLoc(op->getLoc());
  TypeSwitch<Operation *>(op)
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp, ViewOp, TableOp, TemporaryOp,
            PartnerOp, ReportOpInterface>([&](auto known) { lower(known); })
      .Case([&](SizeOp size) {
        set(size, sizes[*getKernel().findSize(size.getSizeName())]);
      })
      .Case([&](DimOp dim) {
        set(dim, getMemory(dim.getRef()).dims[dim.getDim()].size);
      })
      .Case([&](NumWorkersOp workers) {
        set(workers, loadWord(kernelc::abi::gpu::NumWorkers, b.getI64Type()));
      })
      .Case([&](FetchOp fetch) {
        set(fetch, loadVector(b, getMemory(fetch.getTemporary()).base,
                              b.getI64Type(), 1));
      })
      .Case([&](ScratchOp scratch) { setDense(scratch, getAllocation(op)); })
      .Case([&](AllocOp alloc) { set(alloc, getAllocation(op)); })
      .Case([&](StageOp stage) {
        set(stage, b.offsetPointer(getScalar(stage.getRing()),
                                   b.mul(getScalar(stage.getStage()),
                                         stage.getType().getBytes()),
                                   1));
      })
      .Case([&](AccessOpInterface access) { lowerAccess(*this, access); })
      .Case([&](WriteOp write) { lowerWrite(*this, write); })
      .Case([&](ReadOp read) { lowerRead(*this, read); })
      .Case([&](CopyAsyncOp copy) { lowerCopy(*this, copy); })
      .Case([&](CommitOp) { emitCommit(b); })
      .Case([&](WaitOp wait) { emitWait(b, wait.getPending()); })
      .Case([&](BarrierOp) { synchronize(); })
      .Case([&](SendOp send) { lowerSend(*this, send); })
      .Case([&](ReceiveOp receive) { lowerReceive(*this, receive); })
      .Case([&](ReleaseOp release) { lowerRelease(*this, release); })
      .Case([&](BulkStoreOp store) { lowerBulkStore(*this, store); })
      .Case([&](FenceOp) { emitProxyFence(b); })
      .Case([&](AwaitOp await) { lowerAwait(*this, await); })
      .Case([&](TakeTurnOp) { takeTurn(); })
      .Case([&](PassTurnOp) { passTurn(); })
      .Case([&](MultiplyOp multiply) {
        (multiply.getWarpgroups() ? lowerOnWarpgroups
                                  : lowerMultiply)(*this, multiply);
      })
      .Case([&](WarpReduceOp reduce) { lowerReduce(*this, reduce); })
      .Case([&](ScanOp scan) { lowerScan(*this, scan); })
      .Case([&](MapOp map) { lowerMap(*this, map); })
      .Case([&](IotaOp iota) { lowerIota(*this, iota); })
      .Case([&](ExtractOp extract) { set(extract, get(extract.getSource())); })
      .Case<BroadcastOp, TransposeOp, ReshapeOp>(
          [&](auto) { lowerMovement(*this, op); })
      .Default([&](Operation *) { lowerElementwise(*this, op); });
  b.setLoc(outer);
}

/// Whether a loop carries two slots of such a tile in each register, which is
/// how the tensor cores take them.
static bool isCarriedInPairs(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isTileType(type) && (element.isF16() || element.isBF16()) &&
         getSlots(type).size() % 2 == 0;
}

void GridLowering::lower(scf::ForOp op) {
  auto pack = [&](ValueRange values) {
    Values packed;
    for (Value value : values) {
      size_t step = isCarriedInPairs(value.getType()) ? 2 : 1;
      for (ArrayRef<Value> slots = get(value); !slots.empty();
           slots = slots.drop_front(step))
        packed.push_back(step == 2 ? packWord(b, slots.take_front(2))
                                   : slots.front());
    }
    return packed;
  };
  auto unpack = [&](ArrayRef<Value> packed) {
    Values slots;
    for (Type type : op.getResultTypes())
      for (size_t end = slots.size() + countSlots(type); slots.size() < end;)
        llvm::append_range(slots, isCarriedInPairs(type)
                                      ? unpackWord(b, packed.consume_front(),
                                                   getElementTypeOrSelf(type))
                                      : Values{packed.consume_front()});
    return slots;
  };
  Values bounds =
      getAll({op.getLowerBound(), op.getUpperBound(), op.getStep()});
  auto iterate = [&](Value counter, ArrayRef<Value> carried) {
    scf::getForInductionVarOwner(counter).setUnsignedCmp(op.getUnsignedCmp());
    Values arguments = {counter};
    llvm::append_range(arguments, unpack(carried));
    lowerBlock(*op.getBody(), arguments);
    return pack(op.getYieldedValues());
  };
  bind(op.getResults(), unpack(b.forLoop(bounds[0], bounds[1], bounds[2],
                                         pack(op.getInitArgs()), iterate)));
}

void GridLowering::lower(scf::IfOp op) {
  Values results = b.ifElse(
      getScalar(op.getCondition()),
      [&] { return lowerBlock(*op.thenBlock(), {}); },
      [&] {
        return op.elseBlock() ? lowerBlock(*op.elseBlock(), {}) : Values();
      });
  bind(op.getResults(), results);
}

void GridLowering::lower(scf::WhileOp op) {
  auto lowerRegion = [&](Block *body) {
    return [this, body](ArrayRef<Value> arguments) {
      return lowerBlock(*body, arguments);
    };
  };
  bind(op.getResults(),
       b.whileLoop(getAll(op.getInits()), lowerRegion(op.getBeforeBody()),
                   lowerRegion(op.getAfterBody())));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value Memory::getPointer(CodeBuilder &b, ArrayRef<Value> indices) const {
  Value offset = b.i64(0);
  for (auto [dim, index] : llvm::zip_equal(dims, indices))
    offset = b.add(b.mul(index, dim.stride), offset);
  return b.offsetPointer(base, offset, getElementBytes(element));
}

void GridLowering::setMemory(Value ref, Value base, ArrayRef<Value> extents,
                             ArrayRef<Value> strides) {
  Memory described{
      getLoweredElementType(cast<RefType>(ref.getType()).getElementType()),
      base};
  for (auto [extent, stride] : llvm::zip_equal(extents, strides))
    described.dims.push_back({extent, stride, b.i64(0), extent});
  described.isConstant =
      !memory.isWritten(ref) && !ref.getDefiningOp<ScratchOp>();
  refs.insert_or_assign(ref.getAsOpaquePointer(), std::move(described));
}

void GridLowering::setDense(Value ref, Value base,
                            ArrayRef<Value> dynamicSizes) {
  Values extents;
  for (int64_t extent : cast<RefType>(ref.getType()).getShape())
    extents.push_back(ShapedType::isStatic(extent)
                          ? b.i64(extent)
                          : b.max(dynamicSizes.consume_front(), b.i64(0)));
  setMemory(ref, base, extents, getDenseStrides(b, extents));
}

void GridLowering::lower(ViewOp op) {
  const Memory &source = getMemory(op.getSource());
  ViewedDims viewed = viewDims(
      b, source.dims,
      getWindows(b, op, ranges, [&](Value value) { return getScalar(value); }));
  refs.insert_or_assign(
      op.getResult().getAsOpaquePointer(),
      Memory{source.element, source.getPointer(b, viewed.origin), viewed.dims,
             b.both(source.exists, viewed.exists), source.isConstant});
}

void GridLowering::lower(TableOp op) {
  LLVM::GlobalOp &global = module.tables[op.getValue()];
  if (!global) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(getKernel());
    std::string bytes = getStoredBytes(cast<DenseElementsAttr>(op.getValue()));
    global = LLVM::GlobalOp::create(
        b, LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Internal,
        "table" + std::to_string(module.tables.size()), b.getStringAttr(bytes),
        kernelc::abi::gpu::kVectorBytes, kGlobalSpace);
  }
  setDense(op, LLVM::AddressOfOp::create(b, global));
}

Value GridLowering::getSharedMemory(int64_t offset) {
  if (!module.sharedMemory) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(getKernel());
    module.sharedMemory = LLVM::GlobalOp::create(
        b, LLVM::LLVMArrayType::get(b.getI8Type(), 0), /*isConstant=*/false,
        LLVM::Linkage::External, "shared_memory", Attribute(), kSharedAlignment,
        kSharedSpace);
  }
  if (warp)
    module.sharedMemory.setAlignment(kPanelAlignment);
  return b.offsetPointer(LLVM::AddressOfOp::create(b, module.sharedMemory),
                         b.i32(offset), 1);
}

Value GridLowering::getAllocation(Operation *op) {
  if (op->hasAttr(kSharedAttr))
    return getSharedMemory(getNumberAttr(op, kSharedAttr));
  Value start = b.mul(b.castInteger(readBlockId(b), b.getI64Type()),
                      getNumberAttr(grid, kWorkspaceAttr));
  return b.offsetPointer(loadAddress(kernelc::abi::gpu::Workspace),
                         b.add(start, getNumberAttr(op, kWorkspaceAttr)), 1);
}
