//===- Npz.cpp - NumPy's archives of arrays -------------------------------===//
//
// An archive is a ZIP file of .npy files: each behind a local header, then a
// directory of them, then a record that locates the directory. In ZIP64, a
// field of all ones defers to a wider one elsewhere.
//
// zlib inflates and checks. No ZIP library serves for the rest: Debian 12's
// minizip misreads ZIP64, and libzip would tie the tool to OpenSSL.
//
//===----------------------------------------------------------------------===//

#include "Npz.h"

#include "Runtime/Npy.h"

#include <algorithm>
#include <climits>

#define ZLIB_CONST
#include <map>
#include <zlib.h>

using namespace kernelc;

static constexpr std::string_view kLocalHeader = "PK\3\4";
static constexpr std::string_view kDirectoryEntry = "PK\1\2";
static constexpr std::string_view kWideEnd = "PK\6\6";
static constexpr std::string_view kWideEndLocator = "PK\6\7";
static constexpr std::string_view kEnd = "PK\5\6";
static constexpr size_t kLocatorBytes = 20;
static constexpr size_t kEndBytes = 22;

static constexpr uint16_t kWideFieldsTag = 1;
static constexpr uint16_t kEncryptedFlag = 1;
static constexpr uint16_t kStored = 0;
static constexpr uint16_t kDeflated = 8;
static constexpr std::string_view kSuffix = ".npy";

namespace {
/// Takes fields in order. Once one is missing, all are empty or zero.
class Fields {
public:
  explicit Fields(std::string_view bytes, uint64_t offset = 0) : rest(bytes) {
    takeBytes(offset);
  }

  std::string_view takeBytes(uint64_t count) {
    valid &= count <= rest.size();
    std::string_view bytes = rest.substr(0, valid ? count : 0);
    rest.remove_prefix(bytes.size());
    return bytes;
  }
  template <typename T>
  T take() {
    T value = 0;
    takeBytes(sizeof(T)).copy(reinterpret_cast<char *>(&value), sizeof(T));
    return value;
  }
  void expect(std::string_view signature) {
    valid &= takeBytes(signature.size()) == signature;
  }

  bool isValid() const { return valid; }
  bool hasMore() const { return valid && !rest.empty(); }

private:
  std::string_view rest;
  bool valid = true;
};
} // namespace

static Error damaged(const std::string &cause) {
  return {"the .npz file is damaged: " + cause};
}

static uint32_t computeChecksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()),
                 bytes.size());
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

bool kernelc::isNpzFile(std::string_view bytes) {
  return bytes.starts_with(kLocalHeader) || bytes.starts_with(kEnd);
}

static Expected<std::string_view> findDirectory(std::string_view archive) {
  // A comment may follow the last record.
  size_t position = archive.size() < kEndBytes
                        ? std::string_view::npos
                        : archive.rfind(kEnd, archive.size() - kEndBytes);
  if (position == std::string_view::npos)
    return Error{"the .npz file is truncated: it ends before its directory"};

  Fields end(archive, position + 12);
  uint64_t size = end.take<uint32_t>();
  uint64_t offset = end.take<uint32_t>();
  Fields locator(archive, position - kLocatorBytes);
  locator.expect(kWideEndLocator);
  if (locator.isValid()) {
    locator.takeBytes(4);
    end = Fields(archive, locator.take<uint64_t>());
    end.expect(kWideEnd);
    end.takeBytes(36);
    size = end.take<uint64_t>();
    offset = end.take<uint64_t>();
  }
  Fields contents(archive, offset);
  std::string_view directory = contents.takeBytes(size);
  if (!end.isValid() || !contents.isValid())
    return damaged("its directory is misplaced");
  return directory;
}

static Fields findWideFields(std::string_view extras) {
  for (Fields each(extras); each.hasMore();) {
    auto tag = each.take<uint16_t>();
    std::string_view contents = each.takeBytes(each.take<uint16_t>());
    if (tag == kWideFieldsTag)
      return Fields(contents);
  }
  return Fields("");
}

/// The sizes come from the directory: a writer that cannot seek leaves them out
/// of the local header.
static std::optional<NpzMember> takeMember(Fields &directory,
                                           std::string_view archive) {
  NpzMember member;
  directory.expect(kDirectoryEntry);
  directory.takeBytes(4); // Versions.
  member.isEncrypted = directory.take<uint16_t>() & kEncryptedFlag;
  member.method = directory.take<uint16_t>();
  directory.takeBytes(4); // Time and date.
  member.checksum = directory.take<uint32_t>();
  uint64_t storedSize = directory.take<uint32_t>();
  member.size = directory.take<uint32_t>();
  auto nameSize = directory.take<uint16_t>();
  auto extrasSize = directory.take<uint16_t>();
  auto commentSize = directory.take<uint16_t>();
  directory.takeBytes(8); // Disk and attributes.
  uint64_t offset = directory.take<uint32_t>();
  member.name = directory.takeBytes(nameSize);
  Fields wide = findWideFields(directory.takeBytes(extrasSize));
  directory.takeBytes(commentSize);
  for (uint64_t *field : {&member.size, &storedSize, &offset})
    if (*field == UINT32_MAX && wide.hasMore())
      *field = wide.take<uint64_t>();

  Fields local(archive, offset);
  local.expect(kLocalHeader);
  local.takeBytes(22); // What the directory has too.
  nameSize = local.take<uint16_t>();
  extrasSize = local.take<uint16_t>();
  // No checksum covers a name, and a wrong one would feed the wrong input.
  bool namesAgree = local.takeBytes(nameSize) == member.name;
  local.takeBytes(extrasSize);
  member.stored = local.takeBytes(storedSize);
  if (!directory.isValid() || !wide.isValid() || !local.isValid() ||
      !namesAgree)
    return std::nullopt;
  return member;
}

Expected<std::vector<NpzMember>> kernelc::listNpz(std::string_view bytes) {
  Expected<std::string_view> entries = findDirectory(bytes);
  if (!entries)
    return entries.error();
  std::vector<NpzMember> members;
  std::map<std::string_view, size_t> positions;
  for (Fields directory(*entries); directory.hasMore();) {
    std::optional<NpzMember> member = takeMember(directory, bytes);
    if (!member)
      return damaged("its directory is malformed");
    if (!member->name.ends_with(kSuffix))
      continue;
    member->name.remove_suffix(kSuffix.size());
    // As for NumPy, an appended member replaces one of its name.
    auto [known, isNew] = positions.emplace(member->name, members.size());
    if (isNew)
      members.push_back(*member);
    else
      members[known->second] = *member;
  }
  return members;
}

/// Stops at damage, or once it has more than `size` bytes. The result grows
/// only as bytes arrive, so a wrong size allocates nothing.
static Expected<std::string> inflateUpTo(std::string_view stored,
                                         uint64_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
    return Error{"out of memory"};
  std::unique_ptr<z_stream, int (*)(z_stream *)> ender(&stream, inflateEnd);

  constexpr size_t kChunkBytes = 1 << 16;
  std::string bytes;
  for (int result = Z_OK; result == Z_OK && bytes.size() <= size;) {
    std::string_view rest = stored.substr(stream.total_in, UINT_MAX);
    stream.next_in = reinterpret_cast<const Bytef *>(rest.data());
    stream.avail_in = rest.size();
    bytes.resize(stream.total_out + kChunkBytes);
    stream.next_out = reinterpret_cast<Bytef *>(&bytes[stream.total_out]);
    stream.avail_out = kChunkBytes;
    result = inflate(&stream, Z_NO_FLUSH);
    bytes.resize(stream.total_out);
  }
  return bytes;
}

Expected<Array> NpzMember::decode() const {
  if (isEncrypted || (method != kStored && method != kDeflated))
    return Error{(isEncrypted
                      ? "the array is encrypted"
                      : "ZIP compression method " + std::to_string(method) +
                            " is not supported") +
                 "; write the file with np.savez or np.savez_compressed"};
  auto decodeChecked = [&](std::string_view bytes) -> Expected<Array> {
    if (bytes.size() != size || computeChecksum(bytes) != checksum)
      return damaged("the array does not match its size or its checksum");
    return decodeNpy(bytes);
  };
  if (method == kStored)
    return decodeChecked(stored);
  Expected<std::string> inflated = inflateUpTo(stored, size);
  return inflated ? decodeChecked(*inflated) : inflated.error();
}

//===----------------------------------------------------------------------===//
// Writing, always in ZIP64
//===----------------------------------------------------------------------===//

template <typename T>
static void put(std::string &out, std::initializer_list<uint64_t> values) {
  for (uint64_t value : values)
    out.append(reinterpret_cast<const char *>(&value), sizeof(T));
}

static constexpr uint16_t kWideVersion = 45;

/// The fields that a local header and a directory entry share.
static std::string describeMember(const std::string &name,
                                  std::string_view contents,
                                  size_t numWideFields) {
  constexpr uint16_t kUtf8Flag = 1 << 11;
  constexpr uint16_t kFirstDay = 1 << 5 | 1; // 1 January 1980
  std::string fields;
  put<uint16_t>(fields, {kWideVersion, kUtf8Flag, kStored, 0, kFirstDay});
  put<uint32_t>(fields, {computeChecksum(contents), UINT32_MAX, UINT32_MAX});
  put<uint16_t>(fields, {name.size(), 4 + 8 * numWideFields});
  return fields;
}

static void putWideFields(std::string &out,
                          std::initializer_list<uint64_t> values) {
  put<uint16_t>(out, {kWideFieldsTag, 8 * values.size()});
  put<uint64_t>(out, values);
}

Expected<std::string> kernelc::encodeNpz(std::span<const NamedArray> arrays) {
  std::string archive;
  std::string directory;
  for (const NamedArray &array : arrays) {
    std::string name = array.name + std::string(kSuffix);
    if (name.size() > UINT16_MAX)
      return Error{"an array's name is too long for a .npz file"};
    std::string contents = encodeNpy(array.view);

    directory += kDirectoryEntry;
    put<uint16_t>(directory, {kWideVersion});
    directory += describeMember(name, contents, 3);
    directory.append(10, '\0'); // No comment, disk or attributes.
    put<uint32_t>(directory, {UINT32_MAX});
    directory += name;
    putWideFields(directory,
                  {contents.size(), contents.size(), archive.size()});

    archive += kLocalHeader;
    archive += describeMember(name, contents, 2) + name;
    putWideFields(archive, {contents.size(), contents.size()});
    archive += contents;
  }

  uint64_t offset = archive.size();
  uint64_t count = arrays.size();
  archive += directory;
  // NumPy knows an empty archive by a plain end record at its start.
  if (count != 0) {
    archive += kWideEnd;
    put<uint64_t>(archive, {44}); // The size of the rest of this record.
    put<uint16_t>(archive, {kWideVersion, kWideVersion});
    put<uint32_t>(archive, {0, 0});
    put<uint64_t>(archive, {count, count, directory.size(), offset});
    archive += kWideEndLocator;
    put<uint32_t>(archive, {0});
    put<uint64_t>(archive, {offset + directory.size()});
    put<uint32_t>(archive, {1});
  }
  archive += kEnd;
  count = std::min<uint64_t>(count, UINT16_MAX);
  put<uint16_t>(archive, {0, 0, count, count});
  put<uint32_t>(archive, {std::min<uint64_t>(directory.size(), UINT32_MAX),
                          std::min<uint64_t>(offset, UINT32_MAX)});
  put<uint16_t>(archive, {0});
  return archive;
}
