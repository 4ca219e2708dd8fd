//===- Warpgroups.cpp - Dots by wgmma -------------------------------------===//
//
// All the instructions of a multiply are one piece of inline PTX. If anything
// that touched their registers came between them, ptxas would run them in turn.
//
//===----------------------------------------------------------------------===//

#include "GridLowering.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;
using llvm::formatv;

/// A descriptor counts in units of 16 bytes, in fields of 14 bits.
constexpr int64_t kUnitBits = 4;
constexpr int64_t kFieldMask = (1 << 14) - 1;

namespace {

/// The descriptors of the parts of one operand that is in a buffer.
struct Descriptors {
  Descriptors(GridLowering &grid, MultiplyOp op, unsigned operand);

  /// What the low word gains for the part that starts there.
  int64_t getDistance(int64_t kept, int64_t depth) const {
    Coordinates position = {kept, depth};
    if (runsDownPanels)
      std::swap(position[0], position[1]);
    return getElementBytes(type.getElementType()) *
               type.getSwizzle().getValue().getOffset(type.getShape(),
                                                      position) >>
           kUnitBits;
  }

  BufferType type;
  /// Whether the depth does; PTX calls that operand transposed.
  bool runsDownPanels;
  /// Of this warpgroup's first part: its address, and the stride of panels.
  Value low;
  /// The stride of groups of eight rows, and the swizzle.
  uint32_t high;
};

class WgmmaLowering {
public:
  WgmmaLowering(GridLowering &grid, MultiplyOp op)
      : grid(grid), b(grid.b), op(op), slots(getSlots(op.getType())),
        element(op.getRhs().getType().getElementType()) {}

  void run();

private:
  /// Returns the name of the operand.
  std::string addOperand(Value value);
  /// Emits what must come before the instruction, and returns its operand.
  std::string describe(unsigned operand, int64_t kept, int64_t depth);
  std::string listFragment(int64_t row, int64_t depth);
  std::string listSums(int64_t row, int64_t column, int64_t width) const;
  std::string getTypeSuffix() const;
  void addInstruction(int64_t row, int64_t column, int64_t width,
                      int64_t depth);

  GridLowering &grid;
  CodeBuilder &b;
  MultiplyOp op;
  Slots slots;
  Type element;
  std::array<std::optional<Descriptors>, 2> descriptors;
  std::string text;
  SetVector<Value> inputs;
};

} // namespace

Descriptors::Descriptors(GridLowering &grid, MultiplyOp op, unsigned operand)
    : type(cast<BufferType>(op->getOperand(operand).getType())),
      runsDownPanels(op.getFragments(operand).depthDim == 0) {
  CodeBuilder &b = grid.b;
  int64_t panelBytes = *type.getPanelBytes();
  uint32_t mode = panelBytes == 128 ? 1 : panelBytes == 64 ? 2 : 3;
  high = (kPanelAtomRows * panelBytes >> kUnitBits) | mode << 30;

  // All but the stage's share can be worked out before a loop.
  Value buffer = op->getOperand(operand);
  auto receive = buffer.getDefiningOp<ReceiveOp>();
  Value address = LLVM::PtrToIntOp::create(
      b, b.getI32Type(),
      grid.getScalar(receive ? receive.getChannel() : buffer));
  low = b.binary<arith::AndIOp>(
      b.binary<arith::ShRUIOp>(address, b.i32(kUnitBits)), b.i32(kFieldMask));
  Layout layout = getLayout(op.getType());
  for (auto [position, bit] :
       llvm::enumerate(layout.getWarpBits().drop_front(2)))
    if (bit.dim == operand)
      low = b.add(low, b.mul(b.urem(b.udiv(grid.warp,
                                           b.i32(kWarpgroupWarps << position)),
                                    b.i32(2)),
                             getDistance(bit.step, 0)));
  int64_t panelStride = type.getShape()[0] * panelBytes >> kUnitBits;
  low = b.add(low, (runsDownPanels ? panelStride : 1) << 16);
  if (!receive)
    return;
  ChannelType channel = receive.getChannel().getType();
  low =
      b.add(low, channel.getOffset(cast<OpResult>(buffer).getResultNumber()) >>
                     kUnitBits);
  low = b.add(low,
              b.mul(grid.get(buffer).back(), channel.getBytes() >> kUnitBits));
}

std::string WgmmaLowering::addOperand(Value value) {
  inputs.insert(value);
  return formatv("${0}",
                 slots.size() + (llvm::find(inputs, value) - inputs.begin()));
}

std::string WgmmaLowering::describe(unsigned operand, int64_t kept,
                                    int64_t depth) {
  const Descriptors &parts = *descriptors[operand];
  std::string name = operand == 0 ? "lhs" : "rhs";
  text += formatv("add.u32 low, {1}, {2};\n\tmov.b32 high, {3};\n\t"
                  "mov.b64 {0}, {{low, high};\n\t",
                  name, addOperand(parts.low), parts.getDistance(kept, depth),
                  parts.high);
  return name;
}

std::string WgmmaLowering::listFragment(int64_t row, int64_t depth) {
  Slots held = getSlots(op.getLhs().getType());
  int64_t bytes = getElementBytes(element);
  SmallVector<std::string> names;
  for (int64_t along : {depth, depth + kMmaDepthBytes / 2 / bytes}) {
    for (int64_t down : {row, row + kMmaRows / 2}) {
      Values elements;
      for (int64_t i = 0; i < 4 / bytes; ++i) {
        Coordinates slot = {down, along + i};
        if (op.getLhsTransposed())
          std::swap(slot[0], slot[1]);
        elements.push_back(grid.get(op.getLhs())[*held.find(slot)]);
      }
      names.push_back(addOperand(packWord(b, elements)));
    }
  }
  return "{" + llvm::join(names, ", ") + "}";
}

std::string WgmmaLowering::listSums(int64_t row, int64_t column,
                                    int64_t width) const {
  SmallVector<std::string> names;
  for (int64_t left = column; left < column + width; left += kMmaColumns)
    for (int64_t down : {row, row + kMmaRows / 2})
      for (int64_t right : {left, left + 1})
        names.push_back(formatv("${0}", *slots.find({down, right})));
  return "{" + llvm::join(names, ", ") + "}";
}

std::string WgmmaLowering::getTypeSuffix() const {
  if (element.isInteger())
    return MultiplyOp(op).getLhsUnsigned() ? "k32.s32.u8.u8" : "k32.s32.s8.s8";
  if (element.isF32())
    return "k8.f32.tf32.tf32";
  return element.isF16() ? "k16.f32.f16.f16" : "k16.f32.bf16.bf16";
}

void WgmmaLowering::addInstruction(int64_t row, int64_t column, int64_t width,
                                   int64_t depth) {
  std::string lhs =
      descriptors[0] ? describe(0, row, depth) : listFragment(row, depth);
  std::string rhs = describe(1, column, depth);
  int adds = depth != 0 || op.getAcc();
  text += formatv("wgmma.mma_async.sync.aligned.m64n{0}{1} {2}, {3}, {4}, {5}",
                  width, getTypeSuffix(), listSums(row, column, width), lhs,
                  rhs, adds);
  // Neither operand is negated.
  if (isa<FloatType>(element))
    text += ", 1, 1";
  for (const std::optional<Descriptors> &parts : descriptors)
    if (parts && getElementBytes(element) == 2)
      text += parts->runsDownPanels ? ", 1" : ", 0";
  text += ";\n\t";
}

/// The constraints of results that are, if `areUpdated`, also the last
/// operands.
static std::string constrain(size_t results, size_t inputs, bool areUpdated) {
  SmallVector<std::string> constraints(results, "=&r");
  constraints.append(inputs, "r");
  for (size_t i = 0; areUpdated && i < results; ++i)
    constraints.push_back(std::to_string(i));
  return llvm::join(constraints, ",");
}

void WgmmaLowering::run() {
  for (unsigned operand : {0, 1})
    if (isa<BufferType>(op->getOperand(operand).getType()))
      descriptors[operand].emplace(grid, op, operand);
  int64_t run =
      *getColumnsOfWarpgroup(getLayout(op.getType()), op.getType().getShape());
  text = "{\n\t.reg .b32 low, high;\n\t.reg .b64 lhs, rhs;\n\t"
         "wgmma.fence.sync.aligned;\n\t";
  for (int64_t depth = 0; std::cmp_less(depth, op.getDepth());
       depth += kMmaDepthBytes / getElementBytes(element))
    for (int64_t row : slots.getOffsets(0))
      for (int64_t column : slots.getOffsets(1))
        if (row % kWgmmaRows == 0 && column % run % kMaxWgmmaColumns == 0)
          addInstruction(row, column,
                         std::min(run - column % run, kMaxWgmmaColumns), depth);
  text += "wgmma.commit_group.sync.aligned;\n\t";
  if (!op.getAsync())
    text += "wgmma.wait_group.sync.aligned 0;\n\t";

  Values operands(inputs.getArrayRef());
  if (op.getAcc())
    llvm::append_range(operands, grid.get(op.getAcc()));
  grid.set(
      op,
      emitPtx(b, SmallVector<Type>(slots.size(), op.getType().getElementType()),
              operands, text + "}",
              constrain(slots.size(), inputs.size(), bool(op.getAcc()))));
}

void gpu::lowerOnWarpgroups(GridLowering &grid, MultiplyOp op) {
  WgmmaLowering(grid, op).run();
}

/// The sums pass through the wait, so that no use of them can come before it.
void gpu::lowerAwait(GridLowering &grid, AwaitOp op) {
  Values sums = grid.getAll(op.getTiles());
  grid.bind(
      op.getResults(),
      emitPtx(grid.b, TypeRange(ValueRange(sums)), sums,
              formatv("wgmma.wait_group.sync.aligned {0};", op.getPending()),
              constrain(sums.size(), 0, /*areUpdated=*/true)));
}
