//===- GridLowering.h - The state of lowering one grid ----------*- C++ -*-===//
//
// Lowering reads the kernel and writes beside it the function that one thread
// runs. Every thread computes every scalar. A tile becomes one scalar for each
// of the thread's slots.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTONVVM_GRIDLOWERING_H
#define KERNELC_LIB_CONVERSION_KERNELTONVVM_GRIDLOWERING_H

#include "Conversion/Common/Data.h"
#include "Conversion/Common/RefDims.h"
#include "Conversion/LaunchRules.h"
#include "Dialect/KernelGPU/Analysis/Effects.h"
#include "Ring.h"
#include "Runtime/GpuAbi.h"

#include <map>
#include <unordered_map>

namespace mlir::kernel::gpu {

/// What the grids of one module share.
struct ModuleLowering {
  /// If positive, the longest wait for a channel.
  int64_t waitSeconds = 0;
  /// Becomes the `kernel.sites` attribute.
  SmallVector<Attribute> sites;
  DenseMap<Attribute, LLVM::GlobalOp> tables;
  LLVM::GlobalOp sharedMemory;
};

/// A ref at run time.
struct Memory {
  Type element;
  /// The address of position 0, which need not be backed.
  Value base;
  SmallVector<RefDim> dims;
  /// False if a dropped dimension was out of range; null if none can be.
  Value exists;
  /// Whether it is global memory that the grid does not write.
  bool isConstant = false;

  /// The address of the element at `indices`, unchecked.
  Value getPointer(CodeBuilder &b, ArrayRef<Value> indices) const;
};

/// Whether each block of `grid` runs one program after another. That is needed
/// if the host cannot count the programs, or if blocks must be few.
bool runsInLoop(GridOp grid);

/// Those of a block, with its producer.
int64_t countThreads(GridOp grid);

class GridLowering {
public:
  GridLowering(GridOp grid, ModuleLowering &module)
      : b(grid.getLoc(), grid->getParentOp()), memory(grid), grid(grid),
        module(module) {}

  /// Emits the entry function.
  GridEntry run(StringRef name);

  /// What this thread holds of `value`: one for each slot of a tile. A received
  /// buffer is its address and its stage.
  ArrayRef<Value> get(Value value) const {
    return lowered.at(value.getAsOpaquePointer());
  }
  /// A scalar, or the address of a buffer.
  Value getScalar(Value value) const { return get(value).front(); }
  Values getAll(ValueRange values) const;
  void set(Value value, ArrayRef<Value> slots) {
    lowered[value.getAsOpaquePointer()].assign(slots);
  }
  /// The opposite of `getAll`.
  void bind(ValueRange values, ArrayRef<Value> flat);
  const Memory &getMemory(Value ref) const {
    return refs.at(ref.getAsOpaquePointer());
  }

  /// The address of the memory that `op` was given.
  Value getAllocation(Operation *op);
  const Ring &getRing(Value channel) const {
    return rings.at(channel.getDefiningOp());
  }
  /// The address of that map, which the launch will then pass.
  Value getTensorMap(const kernelc::gpu_step::TensorMap &map);

  /// Emits `block` for these arguments. Returns what its terminator takes.
  Values lowerBlock(Block &block, ArrayRef<Value> arguments);

  /// Coordinate `dim` of this thread's origin, as an i32.
  Value getOrigin(const Layout &layout, int64_t dim);
  /// The same for the first lane of this warp.
  Value getWarpOrigin(const Layout &layout, int64_t dim);
  Value getLane() { return b.urem(thread, b.i32(kWarpSize)); }
  /// Whether the origin, with the bits of `ignored` cleared, plus `offset` is
  /// below `extent`. Like all conditions here it is null if it always holds.
  Value isBelow(const Layout &layout, int64_t dim, int64_t offset,
                int64_t extent, int64_t ignored = 0);
  Value isLive(const Layout &layout, ArrayRef<int64_t> shape,
               ArrayRef<int64_t> slot);
  Value isFirstReplica(const Layout &layout);
  /// Whether this thread does the scalar effects: the first one, or in a map,
  /// each for its own element.
  Value isLeader();

  CodeBuilder b;
  GridMemory memory;
  RangeAnalysis ranges;
  /// An i32.
  Value thread;
  /// An i32, only in a grid that has ops for sm_90a.
  Value warp;
  /// Whether the other block of a pair has a program beside this one.
  Value hasPartner;
  bool isInMap = false;

private:
  void setMemory(Value ref, Value base, ArrayRef<Value> sizes,
                 ArrayRef<Value> strides);
  void setDense(Value ref, Value base, ArrayRef<Value> dynamicSizes = {});
  Value getSharedMemory(int64_t offset);

  void lowerOp(Operation *op);
  void lower(scf::ForOp op);
  void lower(scf::IfOp op);
  void lower(scf::WhileOp op);
  void lower(ViewOp op);
  void lower(TableOp op);
  void lower(TemporaryOp op);
  void lower(ReportOpInterface op);
  void lower(PartnerOp op);

  template <typename... OpTys>
  bool holds() {
    return grid
        ->walk([](Operation *op) {
          return isa<OpTys...>(op) ? WalkResult::interrupt()
                                   : WalkResult::advance();
        })
        .wasInterrupted();
  }
  FuncOp getKernel() { return grid->getParentOfType<FuncOp>(); }
  int64_t getGridNumber();
  Value loadWord(int64_t word, Type type);
  Value loadAddress(int64_t word);
  void unpackArguments();
  void lowerCaptures();
  Value isCancelled();
  void writeRecord(ReportOpInterface op);

  // Programs.cpp
  /// A barrier for the threads that run the program, without a producer.
  void synchronize();
  void takeTurn();
  void passTurn();
  void openChannels();
  Values getPoint(Value number);
  Value takeFromQueue(bool isProducer);
  void runPrograms(Block &body, bool isProducer);
  void runConsumers();
  void runBlock(LLVM::LLVMFuncOp function);

  GridOp grid;
  ModuleLowering &module;

  // Callers keep references into these while more is added.
  std::unordered_map<void *, Values> lowered;
  std::unordered_map<void *, Memory> refs;
  Value frame;
  int64_t firstTemporaryWord = 0;
  Values sizes;
  Value program;
  Values coordinates;
  std::map<Operation *, Ring> rings;
  /// Passes the numbers of programs from the producer to the consumers.
  std::optional<Ring> queue;
  Value firstTensorMap;
  std::vector<kernelc::gpu_step::TensorMap> tensorMaps;
};

/// The exclusive or of `images[i]` for each bit `i` of the i32 `value`.
Value applyLinearMap(CodeBuilder &b, Value value, ArrayRef<int64_t> images);

Slots getSlots(Type tile);
/// 1 for anything but a tile.
int64_t countSlots(Type type);

/// The addresses of a thread's slots in the whole of a ref.
class SlotAddresses {
public:
  SlotAddresses(GridLowering &grid, Value ref, const Layout &layout);

  Value getPointer(ArrayRef<int64_t> slot);
  /// Whether the slot is live and backed.
  Value getPredicate(ArrayRef<int64_t> slot);

private:
  Value checkDim(int64_t dim, int64_t offset);

  GridLowering &grid;
  const Memory &memory;
  Layout layout;
  ArrayRef<int64_t> shape;
  Value base;
  Value threadOffset;
  Values origin;
  DenseMap<std::pair<int64_t, int64_t>, Value> checks;
};

// Tiles.cpp
void lowerElementwise(GridLowering &grid, Operation *op);
void lowerIota(GridLowering &grid, IotaOp op);
void lowerMovement(GridLowering &grid, Operation *op);
void lowerMap(GridLowering &grid, MapOp op);
// Accesses.cpp
void lowerAccess(GridLowering &grid, AccessOpInterface op);
// Atomics.cpp
/// Runs the `kernel.atomic` or `kernel.atomic_cas` on one element, without any
/// ordering. `values` are its operands before the ref. Returns the old value.
Value updateElement(CodeBuilder &b, Operation *op, Value pointer,
                    ArrayRef<Value> values);
// Buffers.cpp
void lowerWrite(GridLowering &grid, WriteOp op);
void lowerRead(GridLowering &grid, ReadOp op);
void lowerCopy(GridLowering &grid, CopyAsyncOp op);
// Multiply.cpp
void lowerMultiply(GridLowering &grid, MultiplyOp op);
// Warpgroups.cpp
void lowerOnWarpgroups(GridLowering &grid, MultiplyOp op);
void lowerAwait(GridLowering &grid, AwaitOp op);
// Transfers.cpp
void lowerSend(GridLowering &grid, SendOp op);
void lowerReceive(GridLowering &grid, ReceiveOp op);
void lowerRelease(GridLowering &grid, ReleaseOp op);
void lowerBulkStore(GridLowering &grid, BulkStoreOp op);
// Reductions.cpp
void lowerReduce(GridLowering &grid, WarpReduceOp op);
void lowerScan(GridLowering &grid, ScanOp op);

} // namespace mlir::kernel::gpu

#endif // KERNELC_LIB_CONVERSION_KERNELTONVVM_GRIDLOWERING_H
