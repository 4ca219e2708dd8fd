//===- Types.cpp - Layouts and buffers as attributes and types ------------===//

#include "Dialect/KernelGPU/IR/Ops.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

using EmitError = function_ref<InFlightDiagnostic()>;

constexpr int64_t kMaxThreadBits = 10;
constexpr int64_t kMaxStep = int64_t{1} << 30;

static SmallVector<Coordinates> split(ArrayRef<int64_t> bases, int64_t rank) {
  SmallVector<Coordinates> lists;
  for (; !bases.empty(); bases = bases.drop_front(rank))
    lists.emplace_back(bases.take_front(rank));
  return lists;
}

/// Parses `[[0, 1], [2, 0]]`. The first list sets `rank` if that is 0.
static ParseResult parseBases(AsmParser &parser, int64_t &rank,
                              SmallVectorImpl<int64_t> &bases) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&]() -> ParseResult {
        SMLoc loc = parser.getCurrentLocation();
        int64_t before = std::ssize(bases);
        if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
              return parser.parseInteger(bases.emplace_back());
            }))
          return failure();
        int64_t count = std::ssize(bases) - before;
        rank = rank ? rank : count;
        if (count == rank)
          return success();
        return parser.emitError(loc, "expected ")
               << rank << " coordinates, but got " << count;
      });
}

static void printBases(AsmPrinter &printer, ArrayRef<int64_t> bases,
                       int64_t rank) {
  printer << '[';
  llvm::interleaveComma(
      split(bases, rank), printer,
      [&](ArrayRef<int64_t> basis) { printer << '[' << basis << ']'; });
  printer << ']';
}

//===----------------------------------------------------------------------===//
// LayoutAttr
//===----------------------------------------------------------------------===//

LayoutAttr LayoutAttr::get(MLIRContext *context, const Layout &value) {
  SmallVector<int64_t> bases;
  for (size_t bit = 0; bit < value.getThreadBits().size(); ++bit)
    llvm::append_range(bases, value.getOrigin(int64_t{1} << bit));
  return get(context, value.getRank(), bases);
}

Layout LayoutAttr::getValue() const {
  SmallVector<Bit, 8> bits(getBases().size() / getRank());
  for (auto [position, step] : llvm::enumerate(getBases()))
    if (step != 0)
      bits[position / getRank()] = {static_cast<int64_t>(position) % getRank(),
                                    step};
  return {getRank(), bits};
}

LogicalResult LayoutAttr::verify(EmitError emitError, int64_t rank,
                                 ArrayRef<int64_t> bases) {
  if (rank < 1 || std::ssize(bases) < kLaneBits * rank ||
      std::ssize(bases) > kMaxThreadBits * rank)
    return emitError() << "a layout has 5 lane bits and at most 5 warp bits";
  Coordinates taken(rank, 0);
  for (const Coordinates &basis : split(bases, rank)) {
    bool isBit = llvm::count(basis, 0) >= rank - 1;
    for (auto [step, mask] : llvm::zip_equal(basis, taken)) {
      isBit &= step >= 0 && step <= kMaxStep && !(step & (step - 1)) &&
               !(step & mask);
      mask |= step;
    }
    if (!isBit)
      return emitError() << "each thread bit takes a coordinate bit of its "
                            "own, or none, but got ["
                         << basis << "]";
  }
  return success();
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  int64_t rank = 0;
  SmallVector<int64_t> bases;
  auto parseField = [&](StringRef name) {
    return failure(parser.parseKeyword(name) || parser.parseEqual() ||
                   parseBases(parser, rank, bases));
  };
  if (parser.parseLess() || failed(parseField("lanes")) ||
      parser.parseComma() || failed(parseField("warps")) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<LayoutAttr>(loc, parser.getContext(), rank,
                                       ArrayRef(bases));
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<lanes = ";
  printBases(printer, getBases().take_front(kLaneBits * getRank()), getRank());
  printer << ", warps = ";
  printBases(printer, getBases().drop_front(kLaneBits * getRank()), getRank());
  printer << '>';
}

bool gpu::hasLayout(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  auto layout =
      tile ? dyn_cast_if_present<LayoutAttr>(tile.getEncoding()) : LayoutAttr();
  return layout && layout.getRank() == tile.getRank();
}

Layout gpu::getLayout(Type tile) {
  return cast<LayoutAttr>(cast<RankedTensorType>(tile).getEncoding())
      .getValue();
}

RankedTensorType gpu::withLayout(Type tile, const Layout &layout) {
  return cast<RankedTensorType>(tile).cloneWithEncoding(
      LayoutAttr::get(tile.getContext(), layout));
}

//===----------------------------------------------------------------------===//
// SwizzleAttr
//===----------------------------------------------------------------------===//

SwizzleAttr SwizzleAttr::get(MLIRContext *context, const Swizzle &value) {
  SmallVector<int64_t> bases;
  for (const Coordinates &basis : value.getBases())
    llvm::append_range(bases, basis);
  return get(context, std::ssize(value.getAtom()), bases);
}

Swizzle SwizzleAttr::getValue() const {
  return *Swizzle::get(getRank(), split(getBases(), getRank()));
}

LogicalResult SwizzleAttr::verify(EmitError emitError, int64_t rank,
                                  ArrayRef<int64_t> bases) {
  constexpr int64_t kMaxRank = 1024;
  if (rank >= 1 && rank <= kMaxRank && Swizzle::get(rank, split(bases, rank)))
    return success();
  return emitError()
         << "a swizzle must give each element of its atom one offset";
}

Attribute SwizzleAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  int64_t rank = 0;
  SmallVector<int64_t> bases;
  if (parser.parseLess() || parser.parseKeyword("rank") ||
      parser.parseInteger(rank) || parser.parseComma() ||
      parseBases(parser, rank, bases) || parser.parseGreater())
    return {};
  return parser.getChecked<SwizzleAttr>(loc, parser.getContext(), rank,
                                        ArrayRef(bases));
}

void SwizzleAttr::print(AsmPrinter &printer) const {
  printer << "<rank " << getRank() << ", ";
  printBases(printer, getBases(), getRank());
  printer << '>';
}

//===----------------------------------------------------------------------===//
// BufferType
//===----------------------------------------------------------------------===//

int64_t BufferType::getBytes() const {
  return ShapedType::getNumElements(getShape()) *
         getElementBytes(getElementType());
}

std::optional<int64_t> BufferType::getPanelBytes() const {
  return matchPanelSwizzle(getSwizzle().getValue(),
                           getElementBytes(getElementType()));
}

bool BufferType::holds(const Layout &layout, ArrayRef<int64_t> shape) const {
  return shape.size() == getShape().size() &&
         layout.getRank() == std::ssize(shape) &&
         llvm::equal(Slots(layout, shape).getCoverage(), getShape(),
                     std::less_equal());
}

LogicalResult BufferType::verify(EmitError emitError, ArrayRef<int64_t> shape,
                                 Type elementType, SwizzleAttr swizzle) {
  auto isWholeAtoms = [](int64_t extent, int64_t atom) {
    return extent > 0 && extent % atom == 0;
  };
  if (!llvm::equal(shape, swizzle.getValue().getAtom(), isWholeAtoms))
    return emitError()
           << "a buffer must be whole atoms of its swizzle, but has shape ["
           << shape << "]";
  return RefType::verify(emitError, shape, elementType);
}

Type BufferType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  SwizzleAttr swizzle;
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(element) || parser.parseComma() ||
      parser.parseAttribute(swizzle) || parser.parseGreater())
    return {};
  return parser.getChecked<BufferType>(loc, parser.getContext(),
                                       ArrayRef(shape), element, swizzle);
}

void BufferType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printDimensionList(getShape());
  printer << 'x' << getElementType() << ", " << getSwizzle() << '>';
}

//===----------------------------------------------------------------------===//
// ChannelType
//===----------------------------------------------------------------------===//

int64_t ChannelType::getOffset(size_t buffer) const {
  int64_t offset = 0;
  for (BufferType earlier : getBuffers().take_front(buffer))
    offset += llvm::alignTo(earlier.getBytes(), kPanelAlignment);
  return offset;
}

LogicalResult ChannelType::verify(EmitError emitError,
                                  ArrayRef<BufferType> buffers) {
  for (BufferType buffer : buffers)
    if (!buffer.getPanelBytes())
      return emitError() << "a channel carries only buffers of panels, not "
                         << buffer;
  return success();
}
