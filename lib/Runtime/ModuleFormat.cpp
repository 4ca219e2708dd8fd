//===- ModuleFormat.cpp - The bytes of a module file ----------------------===//
//
// A file is a Header and a payload. `getFields` lists the fields of each struct
// in the payload once, for both the writer and the reader. Numbers are
// little-endian at their own width; a string or a list starts with its length,
// and an optional or a variant with one byte that says what it holds.
//
// Any addition, be it a field, an enumerator, a service or an import, needs a
// new version, and the readers of all earlier versions stay.
//
//===----------------------------------------------------------------------===//

#include "Runtime/ModuleContents.h"

#include "Support.h"

#include <array>
#include <cstring>
#include <tuple>
#include <zlib.h>

using namespace kernelc;

namespace {

/// The first byte is not ASCII, so no IR starts like this.
constexpr std::string_view kMagic = "\x89KERNELC";

struct Header {
  std::array<char, kMagic.size()> magic;
  uint32_t version;
  /// The CRC-32 of the payload.
  uint32_t checksum;
  uint64_t payloadSize;
};
static_assert(sizeof(Header) == 24);

template <typename T, typename Struct>
concept Is = std::is_same_v<std::remove_const_t<T>, Struct>;

auto getFields(Is<Extent::Step> auto &s) { return std::tie(s.op, s.operand); }
auto getFields(Is<Extent> auto &e) { return std::tie(e.steps); }
auto getFields(Is<Parameter> auto &p) {
  return std::tie(p.name, p.access, p.type, p.shape);
}
auto getFields(Is<Signature> auto &s) {
  return std::tie(s.name, s.sizeNames, s.parameters);
}
auto getFields(Is<ReportSite::Operand> auto &o) {
  return std::tie(o.type, o.shape);
}
auto getFields(Is<ReportSite> auto &s) {
  return std::tie(s.kind, s.text, s.location, s.operands);
}
auto getFields(Is<CodeImage::Segment> auto &s) {
  return std::tie(s.protection, s.offset, s.size, s.contents);
}
auto getFields(Is<CodeImage::Symbol> auto &s) {
  return std::tie(s.name, s.offset, s.size);
}
auto getFields(Is<CodeImage::Relocation> auto &r) {
  return std::tie(r.offset, r.target);
}
auto getFields(Is<CodeImage::Import> auto &i) {
  return std::tie(i.name, i.offset);
}
auto getFields(Is<CodeImage> auto &i) {
  return std::tie(i.segments, i.entry, i.symbols, i.relocations, i.imports);
}
auto getFields(Is<VariantSpec> auto &s) {
  return std::tie(s.architecture, s.isa, s.predicates, s.traced);
}
auto getFields(Is<Variant> auto &v) {
  return std::tie(v.spec, v.sites, v.image);
}
auto getFields(Is<gpu_step::Allocate> auto &a) {
  return std::tie(a.shape, a.elementBytes);
}
auto getFields(Is<gpu_step::Fetch> auto &f) { return std::tie(f.temporary); }
auto getFields(Is<gpu_step::TensorMap> auto &m) {
  return std::tie(m.argument, m.rowDim, m.rows, m.rowBytes);
}
auto getFields(Is<gpu_step::RunGrid> auto &g) {
  return std::tie(g.entry, g.extents, g.loops, g.threads, g.sharedBytes,
                  g.workspaceBytes, g.queued, g.clusterSize, g.tensorMaps);
}
auto getFields(Is<GpuVariantSpec> auto &s) {
  return std::tie(s.target, s.aligned, s.traced, s.unmapped);
}
auto getFields(Is<GpuVariant> auto &v) {
  return std::tie(v.spec, v.alignedArguments, v.steps, v.sites, v.ptx);
}
auto getFields(Is<CompiledKernel> auto &k) {
  return std::tie(k.signature, k.variants, k.gpuVariants);
}
auto getFields(Is<ModuleContents> auto &m) { return std::tie(m.ir, m.kernels); }

constexpr auto getLast(bool) { return true; }
constexpr auto getLast(Access) { return Access::InOut; }
constexpr auto getLast(CodeImage::Protection) {
  return CodeImage::Protection::ReadExecute;
}
constexpr auto getLast(CpuIsa) { return CpuIsa::Avx512Bf16; }
constexpr auto getLast(DType) { return DType::Index; }
constexpr auto getLast(Extent::Op) { return Extent::Op::Max; }
constexpr auto getLast(GpuTarget) { return GpuTarget::Sm90a; }
constexpr auto getLast(LaunchPredicate) { return LaunchPredicate::UnitStride; }
constexpr auto getLast(ReportSite::Kind) {
  return ReportSite::Kind::TraceValue;
}

// The runtime computes with these numbers unchecked, and narrows some for the
// GPU's driver. Each range holds all that the compiler can write.

constexpr bool isWithin(int64_t value, int64_t least, int64_t most) {
  return value >= least && value <= most;
}
constexpr int64_t kMaxBytes = int64_t{1} << 56;
constexpr size_t kMaxRank = 256;

bool isInRange(const auto &) { return true; }
bool isInRange(const Parameter &p) {
  return p.type != DType::Index && p.shape.size() <= kMaxRank;
}
bool isInRange(const ReportSite::Operand &o) {
  int64_t bytes = checkedProduct(o.shape, getByteWidth(o.type)).value_or(0);
  return isWithin(bytes, 1, kMaxBytes) && o.shape.size() <= kMaxRank;
}
bool isInRange(const gpu_step::Allocate &a) {
  return isWithin(a.elementBytes, 1, 8);
}
bool isInRange(const gpu_step::TensorMap &m) {
  return isWithin(m.rows, 1, 256) &&
         (m.rowBytes == 32 || m.rowBytes == 64 || m.rowBytes == 128);
}
bool isInRange(const gpu_step::RunGrid &g) {
  return isWithin(g.threads, 1, 1024) && isWithin(g.clusterSize, 1, 16) &&
         isWithin(g.sharedBytes, 0, kMaxBytes) &&
         isWithin(g.workspaceBytes, 0, kMaxBytes);
}

template <typename T>
concept Bytes = Is<T, std::string> || Is<T, std::vector<std::byte>>;
template <typename T>
concept List = requires(T list) { list.emplace_back(); };
template <typename T>
concept Optional = requires(T optional) { optional.has_value(); };
template <typename T>
concept Choice = requires(T choice) { choice.index(); };

/// Gives `choice` the default value of its `index`th type, if it has so many.
template <typename... Types>
bool choose(std::variant<Types...> &choice, uint8_t index) {
  return ((index-- == 0 && (choice = Types(), true)) || ...);
}

template <typename T>
void write(std::string &out, const T &value) {
  if constexpr (std::is_scalar_v<T>) {
    out.append(reinterpret_cast<const char *>(&value), sizeof(T));
  } else if constexpr (Bytes<T>) {
    write<uint64_t>(out, value.size());
    out.append(reinterpret_cast<const char *>(value.data()), value.size());
  } else if constexpr (List<T>) {
    write<uint64_t>(out, value.size());
    for (const auto &item : value)
      write(out, item);
  } else if constexpr (Optional<T>) {
    write(out, value.has_value());
    if (value)
      write(out, *value);
  } else if constexpr (Choice<T>) {
    write<uint8_t>(out, value.index());
    std::visit([&](const auto &chosen) { write(out, chosen); }, value);
  } else {
    std::apply([&](const auto &...fields) { (write(out, fields), ...); },
               getFields(value));
  }
}

/// Takes a value from the front of `in`. False if there is no valid one.
template <typename T>
bool read(std::string_view &in, T &value) {
  if constexpr (std::is_enum_v<T> || Is<T, bool>) {
    static_assert(sizeof(T) == 1);
    uint8_t number = 0;
    if (!read(in, number) || number > static_cast<uint8_t>(getLast(T())))
      return false;
    value = static_cast<T>(number);
    return true;
  } else if constexpr (std::is_integral_v<T>) {
    if (in.size() < sizeof(T))
      return false;
    in.copy(reinterpret_cast<char *>(&value), sizeof(T));
    in.remove_prefix(sizeof(T));
    return true;
  } else if constexpr (Bytes<T>) {
    uint64_t size = 0;
    if (!read(in, size) || size > in.size())
      return false;
    const auto *begin = reinterpret_cast<const T::value_type *>(in.data());
    value.assign(begin, begin + size);
    in.remove_prefix(size);
    return true;
  } else if constexpr (List<T>) {
    // The list grows only as items arrive, so a wrong length allocates nothing.
    uint64_t size = 0;
    bool valid = read(in, size);
    while (valid && value.size() < size)
      valid = read(in, value.emplace_back());
    return valid;
  } else if constexpr (Optional<T>) {
    bool present = false;
    return read(in, present) && (!present || read(in, value.emplace()));
  } else if constexpr (Choice<T>) {
    uint8_t index = 0;
    return read(in, index) && choose(value, index) &&
           std::visit([&](auto &chosen) { return read(in, chosen); }, value);
  } else {
    auto fields = getFields(value);
    return std::apply([&](auto &...each) { return (read(in, each) && ...); },
                      fields) &&
           isInRange(value);
  }
}

uint32_t computeChecksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()),
                 bytes.size());
}

Expected<std::string_view> getPayload(std::string_view bytes) {
  if (!ModuleContents::isModuleFile(bytes))
    return Error{"not a kernel module"};
  Header header{};
  if (bytes.size() < sizeof(header))
    return Error{"the module is truncated: it ends within its header"};
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version != ModuleContents::kFormatVersion)
    return makeError("the module has format version ", header.version,
                     ", but this runtime reads version ",
                     ModuleContents::kFormatVersion);

  std::string_view payload = bytes.substr(sizeof(header));
  if (payload.size() != header.payloadSize)
    return makeError(
        "the module is ",
        payload.size() < header.payloadSize ? "truncated" : "damaged",
        ": it has ", payload.size(), " bytes after its header, which promises ",
        header.payloadSize);
  if (computeChecksum(payload) != header.checksum)
    return Error{"the module is damaged: its checksum does not match"};
  return payload;
}

} // namespace

bool ModuleContents::isModuleFile(std::string_view bytes) {
  return !bytes.empty() && kMagic.starts_with(bytes.substr(0, kMagic.size()));
}

std::string ModuleContents::serialize() const {
  std::string bytes(sizeof(Header), '\0');
  write(bytes, *this);
  std::string_view payload = std::string_view(bytes).substr(sizeof(Header));
  Header header{{}, kFormatVersion, computeChecksum(payload), payload.size()};
  kMagic.copy(header.magic.data(), header.magic.size());
  std::memcpy(bytes.data(), &header, sizeof(header));
  return bytes;
}

Expected<ModuleContents> ModuleContents::deserialize(std::string_view bytes) {
  return catchExceptions([&]() -> Expected<ModuleContents> {
    Expected<std::string_view> rest = getPayload(bytes);
    if (!rest)
      return rest.error();
    ModuleContents module;
    if (!read(*rest, module) || !rest->empty())
      return makeError("the module is malformed near byte ",
                       bytes.size() - rest->size());
    return module;
  });
}
