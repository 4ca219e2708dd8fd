//===- Buffers.cpp - Accesses to swizzled memory --------------------------===//

#include "Buffers.h"

#include "Dialect/KernelGPU/Analysis/Alignment.h"
#include "Dialect/KernelGPU/Analysis/Banks.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

BufferAddresses::BufferAddresses(GridLowering &grid, BufferType type,
                                 Value base, const Layout &layout)
    : b(grid.b), type(type), swizzle(type.getSwizzle().getValue()),
      layout(layout), bytes(getElementBytes(type.getElementType())), base(base),
      atomStart(b.i32(0)) {
  SmallVector<int64_t> images;
  for (size_t bit = 0; bit < layout.getThreadBits().size(); ++bit) {
    images.push_back(
        bytes * swizzle.getOffsetInAtom(layout.getOrigin(int64_t{1} << bit)));
    varyingBits |= images.back();
  }
  inAtom = applyLinearMap(b, grid.thread, images);
  for (auto [dim, extent, stride] : llvm::enumerate(
           swizzle.getAtom(), swizzle.getAtomStrides(type.getShape())))
    if (layout.getThreadMask(dim) >= extent)
      atomStart =
          b.add(b.mul(b.udiv(grid.getOrigin(layout, dim), b.i32(extent)),
                      stride * bytes),
                atomStart);
}

void BufferAddresses::shift(int64_t dim, Value distance, int64_t unit) {
  SmallVector<int64_t> images;
  for (auto [position, image] : llvm::enumerate(swizzle.getImages(dim))) {
    images.push_back(int64_t{1} << position < unit ? 0 : bytes * image);
    varyingBits |= images.back();
  }
  inAtom = b.binary<arith::XOrIOp>(inAtom, applyLinearMap(b, distance, images));
  Value atoms = b.udiv(distance, b.i32(swizzle.getAtom()[dim]));
  atomStart =
      b.add(atomStart,
            b.mul(atoms, bytes * swizzle.getAtomStrides(type.getShape())[dim]));
  pointers.clear();
}

Value BufferAddresses::getPointer(ArrayRef<int64_t> slot) {
  int64_t toggled = bytes * swizzle.getOffsetInAtom(slot) & varyingBits;
  Value &pointer = pointers[toggled];
  if (!pointer)
    pointer = b.offsetPointer(
        base, b.add(b.binary<arith::XOrIOp>(inAtom, b.i32(toggled)), atomStart),
        1);
  return b.offsetPointer(
      pointer,
      b.i32(bytes * swizzle.getOffset(type.getShape(), slot) - toggled), 1);
}

void BufferAddresses::forEachVector(
    ArrayRef<int64_t> shape,
    function_ref<void(const Coordinates &, ArrayRef<int64_t>)> body) {
  Bit vector =
      BufferAccess{layout, Coordinates(shape)}.getVector(swizzle, bytes);
  Slots slots(layout, shape);
  for (int64_t number = 0; number < slots.size(); ++number) {
    Coordinates first = slots[number];
    if (first[vector.dim] % vector.step != 0)
      continue;
    SmallVector<int64_t> numbers;
    for (Coordinates slot = first; std::ssize(numbers) < vector.step;
         ++slot[vector.dim])
      numbers.push_back(*slots.find(slot));
    body(first, numbers);
  }
}

Values BufferAddresses::read(ArrayRef<int64_t> shape, ArrayRef<int64_t> start) {
  Values values(Slots(layout, shape).size());
  forEachVector(shape, [&](Coordinates slot, ArrayRef<int64_t> numbers) {
    for (auto [offset, more] : llvm::zip(slot, start))
      offset += more;
    Values loaded = loadVector(b, getPointer(slot),
                               getLoweredElementType(type.getElementType()),
                               std::ssize(numbers));
    for (auto [number, value] : llvm::zip_equal(numbers, loaded))
      values[number] = value;
  });
  return values;
}

void gpu::lowerRead(GridLowering &grid, ReadOp op) {
  grid.set(op, BufferAddresses(grid, op.getBuffer(), getLayout(op.getType()))
                   .read(op.getType().getShape(), {}));
}

void gpu::lowerWrite(GridLowering &grid, WriteOp op) {
  RankedTensorType type = op.getTile().getType();
  grid.b.ifThen(grid.isFirstReplica(getLayout(type)), [&] {
    BufferAddresses addresses(grid, op.getBuffer(), getLayout(type));
    addresses.forEachVector(type.getShape(), [&](const Coordinates &slot,
                                                 ArrayRef<int64_t> numbers) {
      auto values = llvm::map_to_vector(numbers, [&](int64_t number) {
        return grid.get(op.getTile())[number];
      });
      storeVector(grid.b, addresses.getPointer(slot), values);
    });
  });
}

/// A buffer that found no room in shared memory is filled at once.
void gpu::lowerCopy(GridLowering &grid, CopyAsyncOp op) {
  CodeBuilder &b = grid.b;
  Layout layout = op.getLayout().getValue();
  ArrayRef<int64_t> shape = op.getRef().getType().getShape();
  Type element = grid.getMemory(op.getRef()).element;
  int64_t width = getCopyWidth(op.getRef(), layout, op.getBuffer().getType());
  int64_t bytes = width * getElementBytes(element);
  b.ifThen(grid.isFirstReplica(layout), [&] {
    SlotAddresses sources(grid, op.getRef(), layout);
    BufferAddresses targets(grid, op.getBuffer(), layout);
    Slots slots(layout, shape);
    for (int64_t number = 0; number < slots.size(); number += width) {
      Value target = targets.getPointer(slots[number]);
      Value source = sources.getPointer(slots[number]);
      Value predicate = sources.getPredicate(slots[number]);
      if (isShared(target) && bytes >= kMinCopyBytes)
        emitCopyAsync(b, target, source, bytes, predicate);
      else
        storeVector(b, target,
                    loadVector(b, source, element, width, predicate));
    }
  });
}
