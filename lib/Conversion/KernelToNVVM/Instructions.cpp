//===- Instructions.cpp - The instructions of one thread ------------------===//

#include "Instructions.h"

#include "Conversion/Common/Data.h"
#include "Dialect/KernelGPU/IR/Fragments.h"
#include "Runtime/GpuAbi.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

bool kernel::gpu::isShared(Value pointer) {
  return cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() ==
         kSharedSpace;
}

void kernel::gpu::markAsEntry(LLVM::LLVMFuncOp function, int64_t threads) {
  Builder builder(function);
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function->setAttr(NVVM::NVVMDialect::getReqntidAttrName(),
                    builder.getDenseI32ArrayAttr(threads));
}

Value kernel::gpu::readThreadId(CodeBuilder &b) {
  return NVVM::ThreadIdXOp::create(b, b.getI32Type());
}
Value kernel::gpu::readBlockId(CodeBuilder &b) {
  return NVVM::BlockIdXOp::create(b, b.getI32Type());
}
Value kernel::gpu::readNumBlocks(CodeBuilder &b) {
  return NVVM::GridDimXOp::create(b, b.getI32Type());
}

void kernel::gpu::emitBarrier(CodeBuilder &b) { NVVM::Barrier0Op::create(b); }
void kernel::gpu::emitWarpBarrier(CodeBuilder &b) {
  NVVM::SyncWarpOp::create(b, b.i32(-1));
}
Value kernel::gpu::makeUniform(CodeBuilder &b, Value value) {
  return NVVM::ShflOp::create(b, b.getI32Type(), b.i32(-1), value, b.i32(0),
                              b.i32(kWarpSize - 1), NVVM::ShflKind::idx,
                              UnitAttr());
}
void kernel::gpu::emitCommit(CodeBuilder &b) {
  NVVM::CpAsyncCommitGroupOp::create(b);
}
void kernel::gpu::emitWait(CodeBuilder &b, unsigned pending) {
  NVVM::CpAsyncWaitGroupOp::create(b, pending);
}

//===----------------------------------------------------------------------===//
// Words
//===----------------------------------------------------------------------===//

static unsigned getBits(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

static Value castBits(CodeBuilder &b, Value value, Type type) {
  return b.createOrFold<LLVM::BitcastOp>(type, value);
}

/// The vector that `elements` are all of, in order, or null.
static Value findWholeVector(ArrayRef<Value> elements) {
  Value vector;
  for (auto [position, element] : llvm::enumerate(elements)) {
    auto extract = element.getDefiningOp<LLVM::ExtractElementOp>();
    if (!extract || (vector && extract.getVector() != vector) ||
        getConstantIntValue(extract.getPosition()) != position)
      return {};
    vector = extract.getVector();
  }
  return getLanes(vector) == std::ssize(elements) ? vector : Value();
}

static Value buildVector(CodeBuilder &b, ArrayRef<Value> elements) {
  if (elements.size() == 1)
    return elements.front();
  if (Value whole = findWholeVector(elements))
    return whole;
  Value vector = LLVM::PoisonOp::create(
      b, getLanesType(elements.front().getType(), std::ssize(elements)));
  for (auto [position, element] : llvm::enumerate(elements))
    vector = LLVM::InsertElementOp::create(b, vector, element, b.i32(position));
  return vector;
}

/// The parts of a scalar, a vector or a struct.
static Values takeApart(CodeBuilder &b, Value whole) {
  Values parts;
  if (auto record = dyn_cast<LLVM::LLVMStructType>(whole.getType()))
    for (int64_t i = 0; i < std::ssize(record.getBody()); ++i)
      parts.push_back(LLVM::ExtractValueOp::create(b, whole, ArrayRef(i)));
  for (int64_t i = 0; i < getLanes(whole); ++i)
    parts.push_back(LLVM::ExtractElementOp::create(b, whole, b.i32(i)));
  return parts.empty() ? Values{whole} : parts;
}

static Type getStructOrOne(Type part, int64_t count) {
  return count == 1 ? part
                    : LLVM::LLVMStructType::getLiteral(
                          part.getContext(), SmallVector<Type>(count, part));
}

Value kernel::gpu::packWord(CodeBuilder &b, ArrayRef<Value> elements) {
  return castBits(
      b, buildVector(b, elements),
      b.getIntegerType(elements.size() * getBits(elements.front())));
}

Values kernel::gpu::unpackWord(CodeBuilder &b, Value word, Type element) {
  int64_t count = getBits(word) / element.getIntOrFloatBitWidth();
  return takeApart(
      b, castBits(b, word, getLanesType(element, count == 1 ? 0 : count)));
}

Value kernel::gpu::shuffleXor(CodeBuilder &b, Value value, int64_t laneMask) {
  Type i32 = b.getI32Type();
  Value bits = packWord(b, value);
  Values words = getBits(bits) > 32
                     ? unpackWord(b, bits, i32)
                     : Values{b.castInteger(bits, i32, /*isSigned=*/false)};
  for (Value &word : words)
    word = NVVM::ShflOp::create(b, i32, b.i32(-1), word, b.i32(laneMask),
                                b.i32(kWarpSize - 1), NVVM::ShflKind::bfly,
                                UnitAttr());
  return castBits(b, b.castInteger(packWord(b, words), bits.getType()),
                  value.getType());
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

namespace {

/// How one instruction holds a vector in registers.
struct Transfer {
  Transfer(CodeBuilder &b, Type stored, int64_t elements)
      : bytes(elements * getElementBytes(stored)),
        word(b.getIntegerType(8 * std::max(getElementBytes(stored),
                                           std::min<int64_t>(bytes, 4)))),
        words(bytes / getElementBytes(word)),
        // PTX has no registers of one byte.
        held(bytes == 1 ? b.getI16Type() : word) {}

  Type getMemoryType() const {
    return getLanesType(word, words == 1 ? 0 : words);
  }

  /// As in `ld.global.v4.b32`.
  std::string getSuffix() const {
    std::string vector = words == 1 ? "" : ".v" + std::to_string(words);
    return vector + ".b" + std::to_string(word.getIntOrFloatBitWidth());
  }

  /// The constraint of each word, followed by a comma.
  std::string getConstraints(StringRef prefix) const {
    std::string each = (prefix + (held.isInteger(16)   ? "h,"
                                  : held.isInteger(32) ? "r,"
                                                       : "l,"))
                           .str();
    return llvm::join(SmallVector<std::string>(words, each), "");
  }

  /// The words, as the first operands of inline PTX.
  std::string getRegisters() const {
    std::string list =
        llvm::formatv("${0:$[, $]}", llvm::iterator_range(llvm::seq(words)));
    return words == 1 ? list : "{" + list + "}";
  }

  int64_t bytes;
  Type word;
  int64_t words;
  Type held;
};

} // namespace

static StringRef getSpaceName(Value pointer) {
  return isShared(pointer) ? "shared" : "global";
}
static StringRef getConstraint(Value pointer) {
  return isShared(pointer) ? "r" : "l";
}

Values kernel::gpu::emitPtx(CodeBuilder &b, TypeRange results,
                            ValueRange operands, const std::string &text,
                            std::string constraints, bool hasEffects) {
  if (hasEffects)
    constraints += constraints.empty() ? "~{memory}" : ",~{memory}";
  Type type = results.empty() ? Type() : results.front();
  if (results.size() > 1)
    type = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                            llvm::to_vector(results));
  auto code = LLVM::InlineAsmOp::create(
      b, type, operands, text, constraints, hasEffects,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
  return type ? takeApart(b, code.getRes()) : Values();
}

Value kernel::gpu::hideOrigin(CodeBuilder &b, Value value) {
  Type type = value.getType();
  const char *constraints = type.isF32()   ? "=f,f"
                            : type.isF64() ? "=d,d"
                                           : "=l,l";
  return emitPtx(b, type, value,
                 type.isF32() ? "mov.b32 $0, $1;" : "mov.b64 $0, $1;",
                 constraints, /*hasEffects=*/false)
      .front();
}

// LLVM would give each predicated access a basic block, hence the inline PTX.
Values kernel::gpu::loadVector(CodeBuilder &b, Value pointer, Type element,
                               int64_t count, Value predicate,
                               bool isConstant) {
  Type stored = getStorageType(element);
  Transfer transfer(b, stored, count);
  Values loaded;
  if (predicate) {
    std::string text;
    for (int64_t i = 0; i < transfer.words; ++i)
      text += llvm::formatv("mov.b{0} ${1}, 0;\n\t",
                            transfer.held.getIntOrFloatBitWidth(), i);
    text += llvm::formatv("@${0} ld.{1}{2}{3} {4}, [${5}];", transfer.words + 1,
                          getSpaceName(pointer), isConstant ? ".nc" : "",
                          transfer.getSuffix(), transfer.getRegisters(),
                          transfer.words);
    loaded = emitPtx(
        b, SmallVector<Type>(transfer.words, transfer.held),
        {pointer, predicate}, text,
        (transfer.getConstraints("=&") + getConstraint(pointer) + ",b").str(),
        !isConstant);
  } else {
    loaded =
        takeApart(b, LLVM::LoadOp::create(b, transfer.getMemoryType(), pointer,
                                          transfer.bytes, /*isVolatile=*/false,
                                          /*isNonTemporal=*/false,
                                          /*isInvariant=*/isConstant));
  }

  Values elements;
  for (Value word : loaded)
    for (Value part : unpackWord(b, b.castInteger(word, transfer.word), stored))
      elements.push_back(fromStorage(b, part, element));
  return elements;
}

void kernel::gpu::storeVector(CodeBuilder &b, Value pointer,
                              ArrayRef<Value> elements, Value predicate) {
  Values stored;
  for (Value element : elements)
    stored.push_back(toStorage(b, element));
  Transfer transfer(b, stored.front().getType(), std::ssize(stored));
  size_t perWord = stored.size() / transfer.words;
  Values words;
  for (size_t first = 0; first < stored.size(); first += perWord)
    words.push_back(packWord(b, ArrayRef(stored).slice(first, perWord)));
  if (!predicate) {
    LLVM::StoreOp::create(b, buildVector(b, words), pointer, transfer.bytes);
    return;
  }

  for (Value &word : words)
    word = b.castInteger(word, transfer.held, /*isSigned=*/false);
  words.append({pointer, predicate});
  emitPtx(b, {}, words,
          llvm::formatv("@${0} st.{1}{2} [${3}], {4};", transfer.words + 1,
                        getSpaceName(pointer), transfer.getSuffix(),
                        transfer.words, transfer.getRegisters()),
          (transfer.getConstraints("") + getConstraint(pointer) + ",b").str());
}

StringRef kernel::gpu::getScope(Value pointer) {
  return isShared(pointer) ? "block" : "device";
}

Value kernel::gpu::loadRelaxed(CodeBuilder &b, Value pointer, Type type) {
  return LLVM::LoadOp::create(
      b, type, pointer, getElementBytes(type), false, false, false, false,
      LLVM::AtomicOrdering::monotonic, getScope(pointer));
}

Value kernel::gpu::compareAndSwap(CodeBuilder &b, Value pointer, Value expected,
                                  Value desired) {
  // LLVM would widen this to 32 bits, starting with a load that is not atomic.
  if (getBits(expected) == 16)
    return emitPtx(b, expected.getType(), {pointer, expected, desired},
                   llvm::formatv("atom.{0}.cas.b16 $0, [$1], $2, $3;",
                                 getSpaceName(pointer)),
                   ("=h," + getConstraint(pointer) + ",h,h").str())
        .front();
  constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
  Value outcome = LLVM::AtomicCmpXchgOp::create(
      b, pointer, expected, desired, kRelaxed, kRelaxed, getScope(pointer));
  return LLVM::ExtractValueOp::create(b, outcome, ArrayRef<int64_t>{0});
}

// NVVM can only give a number of source bytes, which takes more instructions to
// apply than a predicate.
void kernel::gpu::emitCopyAsync(CodeBuilder &b, Value target, Value source,
                                int64_t bytes, Value predicate) {
  // Only the widest copy can pass L1 by.
  StringRef cache = bytes == kernelc::abi::gpu::kVectorBytes ? "cg" : "ca";
  Values operands = {target, source};
  if (predicate)
    operands.push_back(b.negate(predicate));
  emitPtx(b, {}, operands,
          llvm::formatv("cp.async.{0}.shared.global [$0], [$1], {1}{2};", cache,
                        bytes, predicate ? ", $2" : ""),
          predicate ? "r,l,b" : "r,l");
}

//===----------------------------------------------------------------------===//
// Tensor cores
//===----------------------------------------------------------------------===//

Values kernel::gpu::loadMatrices(CodeBuilder &b, Value pointer, unsigned count,
                                 bool isTransposed) {
  return takeApart(
      b, NVVM::LdMatrixOp::create(
             b, getStructOrOne(b.getI32Type(), count), pointer, count,
             isTransposed ? NVVM::MMALayout::col : NVVM::MMALayout::row,
             NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8),
             NVVM::LdStMatrixEltType::B16));
}

Value kernel::gpu::roundToTf32(CodeBuilder &b, Value value) {
  return NVVM::ConvertFloatToTF32Op::create(b, b.getI32Type(), value,
                                            NVVM::FPRoundingMode::RNA);
}

static NVVM::MMATypes getMmaType(Type element, bool isUnsigned) {
  if (element.isInteger())
    return isUnsigned ? NVVM::MMATypes::u8 : NVVM::MMATypes::s8;
  if (element.isF32())
    return NVVM::MMATypes::tf32;
  return element.isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
}

Values kernel::gpu::emitMma(CodeBuilder &b, Type element, const MmaOperand &lhs,
                            const MmaOperand &rhs, ArrayRef<Value> sums) {
  auto getRegisters = [&](Values words) {
    if (element.isF16())
      for (Value &word : words)
        word = castBits(b, word, getLanesType(element, 2));
    return words;
  };
  Values a = getRegisters(lhs.words);
  Values c = getRegisters(rhs.words);
  std::optional<NVVM::MMAIntOverflow> overflow;
  if (element.isInteger())
    overflow = NVVM::MMAIntOverflow::wrapped;
  return takeApart(
      b, NVVM::MmaOp::create(
             b, getStructOrOne(sums.front().getType(), std::ssize(sums)), a, c,
             sums,
             {kMmaRows, kMmaColumns, kMmaDepthBytes / getElementBytes(element)},
             std::nullopt, overflow,
             std::array{getMmaType(element, lhs.isUnsigned),
                        getMmaType(element, rhs.isUnsigned)},
             std::array{NVVM::MMALayout::row, NVVM::MMALayout::col}));
}
