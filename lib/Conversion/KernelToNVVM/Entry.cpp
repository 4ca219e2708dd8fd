//===- Entry.cpp - The function of a grid ---------------------------------===//

#include "GridLowering.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

namespace frames = kernelc::abi::gpu;

/// How many ops of this kind come before `op` in the kernel.
template <typename OpTy>
static int64_t getOrdinal(OpTy op) {
  return llvm::count_if(op->getBlock()->template getOps<OpTy>(),
                        [&](OpTy other) { return other->isBeforeInBlock(op); });
}

int64_t GridLowering::getGridNumber() { return getOrdinal(grid); }

Value GridLowering::loadWord(int64_t word, Type type) {
  return b.loadField(type, frame, 8 * word);
}

Value GridLowering::loadAddress(int64_t word) {
  return loadWord(word,
                  LLVM::LLVMPointerType::get(b.getContext(), kGlobalSpace));
}

void GridLowering::unpackArguments() {
  FuncOp kernel = getKernel();
  int64_t word = frames::NumFrameWords;
  for (size_t i = 0; i < kernel.getSizeNames().size(); ++i)
    sizes.push_back(loadWord(word++, b.getI64Type()));

  auto aligned = kernel->getAttrOfType<DenseI64ArrayAttr>(kAlignedAttr);
  for (unsigned i = 0; i < kernel.getNumArguments(); ++i) {
    Value base = loadAddress(word++);
    Values extents;
    Values strides;
    for (AffineExpr extent :
         kernel.getParameter(i).getShape().getValue().getResults()) {
      extents.push_back(evaluateExtent(b, extent, sizes));
      strides.push_back(loadWord(word++, b.getI64Type()));
    }
    if (aligned && llvm::is_contained(aligned.asArrayRef(), i) &&
        !strides.empty())
      strides.back() = b.i64(1);
    setMemory(kernel.getArgument(i), base, extents, strides);
  }
  firstTemporaryWord = word;
}

void GridLowering::lower(TemporaryOp op) {
  setDense(op, loadAddress(firstTemporaryWord + getOrdinal(op)),
           getAll(op.getDynamicSizes()));
}

/// Computes again what the grid takes from outside.
void GridLowering::lowerCaptures() {
  SetVector<Operation *> needed;
  needed.insert(grid);
  for (size_t next = 0; next < needed.size(); ++next) {
    SetVector<Value> inputs(llvm::from_range, needed[next]->getOperands());
    getUsedValuesDefinedAbove(needed[next]->getRegions(), inputs);
    for (Value input : inputs)
      if (Operation *producer = input.getDefiningOp())
        needed.insert(producer);
  }
  for (Operation &op :
       llvm::make_range(grid->getBlock()->begin(), grid->getIterator()))
    if (needed.contains(&op))
      lowerOp(&op);
}

Value GridLowering::getTensorMap(const kernelc::gpu_step::TensorMap &map) {
  if (!llvm::is_contained(tensorMaps, map))
    tensorMaps.push_back(map);
  return b.offsetPointer(
      firstTensorMap, b.i64(llvm::find(tensorMaps, map) - tensorMaps.begin()),
      frames::kTensorMapBytes);
}

static void passByValue(LLVM::LLVMFuncOp function, unsigned parameter,
                        int64_t words, int64_t alignment) {
  Builder builder(function);
  function.setArgAttr(
      parameter, LLVM::LLVMDialect::getByValAttrName(),
      TypeAttr::get(LLVM::LLVMArrayType::get(builder.getI64Type(), words)));
  function.setArgAttr(parameter, LLVM::LLVMDialect::getAlignAttrName(),
                      builder.getI64IntegerAttr(alignment));
}

GridEntry GridLowering::run(StringRef name) {
  bool hasMaps = holds<SendOp, BulkStoreOp>();
  LLVM::LLVMFuncOp function = LLVM::LLVMFuncOp::create(
      b, name,
      LLVM::LLVMFunctionType::get(
          LLVM::LLVMVoidType::get(b.getContext()),
          SmallVector<Type>(hasMaps ? 2 : 1, b.getPointerType())));
  markAsEntry(function, countThreads(grid));
  b.setInsertionPointToStart(function.addEntryBlock(b));
  frame = function.getArgument(0);
  firstTensorMap = hasMaps ? function.getArgument(1) : Value();
  thread = readThreadId(b);
  bool hasWarpgroups = false;
  grid.walk([&](MultiplyOp op) { hasWarpgroups |= op.getWarpgroups(); });
  if (hasMaps || hasWarpgroups || holds<RolesOp>())
    warp = makeUniform(b, b.udiv(thread, b.i32(kWarpSize)));
  unpackArguments();

  Value cancelled = isCancelled();
  b.ifThen(cancelled ? b.negate(cancelled) : Value(), [&] {
    lowerCaptures();
    runBlock(function);
  });
  LLVM::ReturnOp::create(b, ValueRange());

  passByValue(function, 0,
              firstTemporaryWord +
                  llvm::range_size(getKernel().getOps<TemporaryOp>()),
              frames::kWordBytes);
  if (hasMaps) {
    passByValue(function, 1,
                std::ssize(tensorMaps) * frames::kTensorMapBytes /
                    frames::kWordBytes,
                frames::kTensorMapBytes / 2);
    function.setArgAttr(1, NVVM::NVVMDialect::getGridConstantAttrName(),
                        b.getUnitAttr());
  }
  return {name.str(), tensorMaps};
}
