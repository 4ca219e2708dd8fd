//===- LoadStore.cpp - ld, st and cache hints -----------------------------===//

#include "Simulator/Instructions/Families.h"
#include "Simulator/Machine/Access.h"

namespace kernelc::sim {

Semantics takeSemantics(Decoder &d, bool mayAcquire, bool mayRelease,
                        bool needsScope) {
  Semantics semantics;
  if (mayAcquire && mayRelease && d.take("acq_rel"))
    semantics.acquires = semantics.releases = true;
  else if (mayAcquire && d.take("acquire"))
    semantics.acquires = true;
  else if (mayRelease && d.take("release"))
    semantics.releases = true;
  else if (!d.take("relaxed") && needsScope)
    return semantics;
  semantics.isStrong = true;
  // One device runs a launch, so the system is the device.
  std::initializer_list<std::string_view> scopes = {"cta", "gpu", "sys"};
  semantics.scope =
      (needsScope ? d.requireOneOf(scopes) : d.takeOneOf(scopes)) == 0
          ? Scope::Block
          : Scope::Device;
  return semantics;
}

unsigned flagsOf(Semantics semantics) {
  return (semantics.isStrong ? Stamp::Strong : 0) |
         (semantics.scope == Scope::Block ? Stamp::BlockScope : 0);
}

bool takeCacheHints(Decoder &d) {
  d.takeOneOf({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
               "L1::evict_last", "L1::no_allocate"});
  d.takeOneOf({"L2::64B", "L2::128B", "L2::256B"});
  return d.take("L2::cache_hint");
}

namespace {

struct Transfer {
  Address address;
  Semantics semantics;
  Type type = Type::B32;
  uint8_t count = 1;
  bool isNonCoherent = false;
};

/// Reads element `index` of each lane's vector.
template <typename T>
void loadElements(const Access &access, unsigned index, Operand result) {
  Stored<T> values[warpSize] = {};
  for (unsigned lane : Lanes{access.lanes})
    values[lane] = reinterpret_cast<const std::make_unsigned_t<T> *>(
        access.data[lane])[index];
  if (sizeof(T) == (result.wide ? 8 : 4))
    return access.warp.write(result, values);
  uint64_t extended[warpSize];
  for (unsigned lane = 0; lane < warpSize; ++lane)
    extended[lane] = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>(
        T(values[lane]));
  access.warp.writeWide(result, extended);
}

void runLoad(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Transfer>();
  Access access(warp, op.address.space, bytesOf(op.type) * op.count,
                flagsOf(op.semantics) |
                    (op.isNonCoherent ? Stamp::NonCoherent : 0));
  access.setAddresses(instruction.operands[op.count], op.address.offset);
  if (!access.locate())
    return;
  access.count(true, false);
  access.check();
  if (op.semantics.isStrong) {
    for (unsigned lane : Lanes{access.shared | access.global})
      observe(warp, lane, access.shadowOf(lane).releases,
              access.addresses[lane], op.semantics);
    warp.noteStrongAccess(false);
  }
  auto *load = op.type == Type::S8 ? loadElements<int8_t>
               : bytesOf(op.type) == 1
                   ? loadElements<uint8_t>
                   : byIntegerType(op.type, []<typename T>(T) {
                       return &loadElements<T>;
                     });
  for (unsigned i = 0; i < op.count; ++i)
    load(access, i, instruction.operands[i]);
}

void runStore(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Transfer>();
  unsigned size = bytesOf(op.type), bytes = size * op.count;
  Access access(warp, op.address.space, bytes,
                flagsOf(op.semantics) | Stamp::Writes);
  access.setAddresses(instruction.operands[0], op.address.offset);
  if (!access.locate())
    return;
  access.count(false, true);

  Access::Data data;
  for (unsigned i = 0; i < op.count; ++i) {
    // A narrow element spills into the place of the next.
    Operand source = instruction.operands[1 + i];
    const auto *values = warp.values<std::byte>(source);
    for (unsigned lane = 0; lane < warpSize; ++lane)
      if (size == 8)
        std::memcpy(data[lane] + i * size, values + 8 * lane, 8);
      else
        std::memcpy(data[lane] + i * size,
                    values + (source.wide ? 8 : 4) * lane, 4);
  }
  if (!op.semantics.isStrong)
    return access.store(data);

  access.check();
  bool changed = false;
  for (unsigned lane : Lanes{access.lanes}) {
    changed |= std::memcmp(access.data[lane], data[lane], bytes) != 0;
    std::memcpy(access.data[lane], data[lane], bytes);
  }
  for (unsigned lane : Lanes{access.shared | access.global})
    publish(warp, lane, access.shadowOf(lane).releases, access.addresses[lane],
            op.semantics, false);
  warp.launch.madeProgress |= changed;
  if (changed)
    warp.noteStrongAccess(true);
}

bool decodeTransfer(Decoder &d, bool isLoad) {
  Transfer op;
  if (d.take("volatile"))
    op.semantics.isStrong = true;
  else if (!d.take("weak"))
    op.semantics = takeSemantics(d, isLoad, !isLoad, true);
  Space space = d.takeSpace();
  op.isNonCoherent =
      d.name == "ldu" || (isLoad && space == Space::Global &&
                          !op.semantics.isStrong && d.take("nc"));
  if (isLoad)
    d.takeOneOf({"ca", "cg", "cs", "lu", "cv"});
  else
    d.takeOneOf({"wb", "cg", "cs", "wt"});
  bool hasPolicy = takeCacheHints(d);
  op.count = 1 << (1 + d.takeOneOf({"v2", "v4"}));
  op.type = d.takeType(valueTypes | Type::B8 | Type::U8 | Type::S8);
  if (bytesOf(op.type) * op.count > Access::maxBytes)
    return d.fail("is wider than 16 bytes");

  if (isLoad)
    d.results(op.type, op.count, Decoder::OrWider);
  op.address = d.address(space);
  if (!isLoad)
    d.sources(op.type, op.count, Decoder::OrWider);
  if (!isLoad &&
      (op.address.space == Space::Const || op.address.space == Space::Param))
    return d.fail("writes to read-only memory");
  if (hasPolicy)
    d.source(Type::B64);
  return d.use(InstructionClass::Memory, isLoad ? runLoad : runStore, op);
}

} // namespace

bool decodeLoadStore(Decoder &d) {
  if (d.name == "ld" || d.name == "ldu" || d.name == "st")
    return decodeTransfer(d, d.name != "st");

  // There are no caches, so these do nothing.
  if (d.name == "prefetch") {
    d.requireOneOf(
        {"L1", "L2", "L2::evict_last", "L2::evict_normal", "tensormap"});
    d.address(d.takeSpace());
  } else if (d.name == "createpolicy") {
    d.require("fractional");
    d.requireOneOf({"L2::evict_last", "L2::evict_normal", "L2::evict_first",
                    "L2::evict_unchanged"});
    d.takeOneOf({"L2::evict_first", "L2::evict_unchanged"});
    d.result(d.takeType(Type::B64));
    if (d.hasOperand())
      d.source(Type::F32);
  } else {
    return false;
  }
  return d.use(InstructionClass::Memory, doNothing);
}

} // namespace kernelc::sim
