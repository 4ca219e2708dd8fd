//===- Mma.cpp - mma, ldmatrix, stmatrix and movmatrix --------------------===//
//
// In all of these a register holds a tile of 8 rows: lane l has row l / 4, and
// the (l % 4)th quarter of it. The rows of a tile of B are columns of B.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Floats.h"
#include "Simulator/Instructions/Matrix.h"
#include "Simulator/Machine/Access.h"

namespace kernelc::sim {
namespace {

/// The tiles of A go down before they go across.
unsigned placeA(const Product &product, unsigned lane, unsigned index) {
  unsigned width = elementsPerRegister(product.a), tile = index / width,
           down = product.m / 8;
  return (tile % down * 8 + lane / 4) * product.k +
         (tile / down * 4 + lane % 4) * width + index % width;
}

unsigned placeB(const Product &product, unsigned lane, unsigned index) {
  unsigned width = elementsPerRegister(product.b);
  return ((index / width * 4 + lane % 4) * width + index % width) * 8 +
         lane / 4;
}

/// Whatever the type, a lane has two neighbours in each 8 by 8 tile.
unsigned placeC(const Product &, unsigned lane, unsigned index) {
  return (index / 2 * 8 + lane / 4) * 8 + lane % 4 * 2 + index % 2;
}

unsigned numRegisters(unsigned numElements, Type type) {
  return numElements / warpSize / elementsPerRegister(type);
}

void runGeneral(Warp &warp, const Instruction &instruction) {
  if (!checkWholeWarp(warp))
    return;
  auto p = instruction.details<Product>();
  const Operand *next = instruction.operands.data();
  auto take = [&](unsigned numElements, Type type, Placement place) {
    return Fragment{std::exchange(next, next + numRegisters(numElements, type)),
                    numElements / warpSize, place};
  };
  Fragment d = take(p.m * p.n, p.d, placeC), a = take(p.m * p.k, p.a, placeA),
           b = take(p.k * p.n, p.b, placeB);
  multiplyFragments(warp, p, d, a, b, take(p.m * p.n, p.c, placeC));
}

/// One step in k, of one tile of B and the two of A beside it. `a` is by tile,
/// part of the register and lane; `b` by part and lane.
KERNELC_WIDE_VECTORS void accumulate(float *__restrict sums, const float *a,
                                     const float *b, unsigned width) {
  using Eight = float __attribute__((vector_size(32), aligned(4)));
  for (unsigned tile = 0; tile < 2; ++tile) {
    Eight rows[8];
    std::memcpy(rows, sums + tile * 64, sizeof(rows));
    for (unsigned quarter = 0; quarter < 4; ++quarter)
      for (unsigned part = 0; part < width; ++part) {
        const float *x = a + (tile * 2 + part) * warpSize + quarter,
                    *y = b + part * warpSize + quarter;
        Eight across = {y[0], y[4], y[8], y[12], y[16], y[20], y[24], y[28]};
        for (unsigned row = 0; row < 8; ++row)
          rows[row] += x[4 * row] * across;
      }
    std::memcpy(sums + tile * 64, rows, sizeof(rows));
  }
}

/// The common case: 16 by 8, into f32. The products are exact in f32.
void runIntoF32(Warp &warp, const Instruction &instruction) {
  if (!checkWholeWarp(warp))
    return;
  auto p = instruction.details<Product>();
  unsigned width = elementsPerRegister(p.a), steps = p.k / (4 * width);
  const Operand *d = instruction.operands.data(), *a = d + 4,
                *b = a + 2 * steps, *c = b + steps;
  auto widen = [&](Operand operand, float (&parts)[2][warpSize]) {
    const uint32_t *bits = warp.values(operand);
    if (p.a == Type::TF32)
      for (unsigned lane = 0; lane < warpSize; ++lane)
        parts[0][lane] = widenTF32(bits[lane]);
    else
      for (unsigned half : {0, 1})
        widenLanes(bits, p.a, half, false, parts[half]);
  };

  // By placeC, interleaving two registers gives a row-major tile.
  float sums[2][warpSize][2];
  for (unsigned tile = 0; tile < 2; ++tile) {
    const float *even = warp.values<float>(c[2 * tile]),
                *odd = warp.values<float>(c[2 * tile + 1]);
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      sums[tile][lane][0] = even[lane];
      sums[tile][lane][1] = odd[lane];
    }
  }
  for (unsigned step = 0; step < steps; ++step) {
    float left[2][2][warpSize], right[2][warpSize];
    widen(a[2 * step], left[0]);
    widen(a[2 * step + 1], left[1]);
    widen(b[step], right);
    accumulate(&sums[0][0][0], &left[0][0][0], &right[0][0], width);
  }
  for (unsigned tile = 0; tile < 2; ++tile) {
    float *even = warp.values<float>(d[2 * tile]),
          *odd = warp.values<float>(d[2 * tile + 1]);
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      even[lane] = sums[tile][lane][0];
      odd[lane] = sums[tile][lane][1];
    }
  }
}

bool decodeMultiply(Decoder &d) {
  requireWholeWarp(d);
  if (d.requireOneOf({"row", "col"}) != 0 ||
      d.requireOneOf({"row", "col"}) != 1)
    return d.fail("needs .row.col");
  Product p;
  p.d = d.takeType(Type::F16 | Type::F32 | Type::F64 | Type::S32);
  bool isInteger = p.d == Type::S32;
  TypeSet bytes = Type::S8 | Type::U8;
  p.a = d.takeType(isInteger          ? bytes
                   : p.d == Type::F32 ? Type::F16 | Type::BF16 | Type::TF32
                                      : p.d);
  p.b = d.takeType(isInteger ? bytes : p.a);
  p.c = d.takeType(p.d);
  p.saturates = isInteger && d.take("satfinite");
  if (p.d == Type::F64)
    d.take("rn");
  bool isKnown = isInteger
                     ? takeShape(d, p, {"m8n8k16", "m16n8k16", "m16n8k32"})
                 : p.a == Type::F64  ? takeShape(d, p, {"m8n8k4"})
                 : p.a == Type::TF32 ? takeShape(d, p, {"m16n8k4", "m16n8k8"})
                                     : takeShape(d, p, {"m16n8k8", "m16n8k16"});
  if (!isKnown)
    return d.fail("has no shape that goes with its types");
  bool isOnTuring = p.m == 8 ? isInteger : p.a == Type::F16 && p.k == 8;
  d.requireTarget(isOnTuring ? 75 : 80);

  d.results(registerTypeOf(p.d), numRegisters(p.m * p.n, p.d));
  d.sources(registerTypeOf(p.a), numRegisters(p.m * p.k, p.a));
  d.sources(registerTypeOf(p.b), numRegisters(p.k * p.n, p.b));
  d.sources(p.c == Type::F32 ? p.c : registerTypeOf(p.c),
            numRegisters(p.m * p.n, p.c));
  return d.use(InstructionClass::TensorCore,
               p.d == Type::F32 ? runIntoF32 : runGeneral, p);
}

/// An 8 by 8 tile of 16-bit elements, which is also one register of a warp.
using Tile = uint16_t[8][8];

void writeTile(Warp &warp, Operand result, const Tile &tile, bool transposes) {
  if (!transposes)
    return warp.write(result, tile);
  Tile transposed;
  for (unsigned i = 0; i < 8; ++i)
    for (unsigned j = 0; j < 8; ++j)
      transposed[i][j] = tile[j][i];
  warp.write(result, transposed);
}

struct TileTransfer {
  Address address;
  uint8_t count = 1;
  bool transposes = false;
};

/// Lane l gives the address of row l % 8 of tile l / 8.
bool locateRows(Access &access, const TileTransfer &op, Operand base) {
  if (!checkWholeWarp(access.warp))
    return false;
  access.lanes = allLanes >> (warpSize - 8 * op.count);
  access.setAddresses(base, op.address.offset);
  if (!access.locate())
    return false;
  LaneMask stray = access.lanes & ~access.shared;
  if (stray)
    access.warp.fail(Report::Kind::IllegalOperand, firstLane(stray),
                     "ldmatrix and stmatrix need shared memory");
  return !stray;
}

void runStoreTiles(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<TileTransfer>();
  Access access(warp, op.address.space, sizeof(Tile) / 8,
                Stamp::ByWarp | Stamp::Writes);
  if (!locateRows(access, op, instruction.operands[0]))
    return;
  access.count(false, true);
  Access::Data rows;
  for (unsigned i = 0; i < op.count; ++i) {
    const Tile &tile = *warp.values<Tile>(instruction.operands[1 + i]);
    for (unsigned row = 0; row < 8; ++row)
      for (unsigned column = 0; column < 8; ++column)
        reinterpret_cast<uint16_t *>(rows[8 * i + row])[column] =
            op.transposes ? tile[column][row] : tile[row][column];
  }
  access.store(rows);
}

void runLoadTiles(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<TileTransfer>();
  Access access(warp, op.address.space, sizeof(Tile) / 8, Stamp::ByWarp);
  if (!locateRows(access, op, instruction.operands[op.count]))
    return;
  access.count(true, false);
  access.check();
  for (unsigned i = 0; i < op.count; ++i) {
    Tile tile;
    for (unsigned row = 0; row < 8; ++row)
      std::memcpy(tile[row], access.data[8 * i + row], sizeof(tile[row]));
    writeTile(warp, instruction.operands[i], tile, op.transposes);
  }
}

void runTranspose(Warp &warp, const Instruction &instruction) {
  if (checkWholeWarp(warp))
    writeTile(warp, instruction.operands[0],
              *warp.values<Tile>(instruction.operands[1]), true);
}

} // namespace

bool decodeMma(Decoder &d) {
  if (d.name == "mma")
    return decodeMultiply(d);
  bool isStore = d.name == "stmatrix";
  if (!isStore && d.name != "ldmatrix" && d.name != "movmatrix")
    return false;
  d.requireTarget(isStore ? 90 : 75);
  requireWholeWarp(d);
  d.require("m8n8");
  d.takeType(Type::B16);
  if (d.name == "movmatrix") {
    d.require("trans");
    d.operands(Type::B32, 1);
    return d.use(InstructionClass::Collective, runTranspose);
  }
  TileTransfer op{
      {}, uint8_t(1 << d.requireOneOf({"x1", "x2", "x4"})), d.take("trans")};
  if (!isStore)
    d.results(Type::B32, op.count);
  op.address =
      d.address(d.takeOneOf({"shared", "shared::cta"}) < 0 ? Space::Generic
                                                           : Space::Shared);
  if (isStore)
    d.sources(Type::B32, op.count);
  return d.use(InstructionClass::Memory, isStore ? runStoreTiles : runLoadTiles,
               op);
}

} // namespace kernelc::sim
