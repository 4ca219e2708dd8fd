//===- LoadedImage.cpp - A code image mapped into this process ------------===//

#include "LoadedImage.h"

#include "Imports.h"
#include "Settings.h"
#include "Support.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace kernelc;
using Protection = CodeImage::Protection;
using Segment = CodeImage::Segment;

/// As far as 32-bit relative addresses reach.
static constexpr uint64_t kMaxImageSize = uint64_t{1} << 31;

/// The segment that holds all of [offset, offset + size), or null.
static const Segment *findSegment(const CodeImage &image, uint64_t offset,
                                  uint64_t size) {
  for (const Segment &segment : image.segments)
    if (offset >= segment.offset && size <= segment.size &&
        offset - segment.offset <= segment.size - size)
      return &segment;
  return nullptr;
}

/// Returns the size of the image.
static Expected<uint64_t> checkLayout(const CodeImage &image) {
  uint64_t end = 0;
  for (const Segment &segment : image.segments) {
    if (segment.offset % CodeImage::kSegmentAlignment != 0 ||
        segment.offset < end || segment.offset > kMaxImageSize ||
        segment.size > kMaxImageSize - segment.offset ||
        segment.contents.size() > segment.size)
      return makeError("the code has a misplaced segment of ", segment.size,
                       " bytes at offset ", segment.offset);
    end = segment.offset + segment.size;
  }
  const Segment *code = findSegment(image, image.entry, 1);
  if (!code || code->protection != Protection::ReadExecute)
    return makeError("the code's entry, at offset ", image.entry,
                     ", is in no executable segment");
  return end;
}

static Status relocate(const CodeImage &image, std::byte *base) {
  auto patch = [&](uint64_t offset, uint64_t address) -> Status {
    if (!findSegment(image, offset, sizeof(address)))
      return makeError("the code has a relocation at offset ", offset,
                       ", outside its segments");
    std::memcpy(base + offset, &address, sizeof(address));
    return {};
  };
  for (const auto &[offset, target] : image.relocations)
    if (Status status =
            patch(offset, reinterpret_cast<uintptr_t>(base) + target);
        !status)
      return status;
  for (const auto &[name, offset] : image.imports) {
    uintptr_t address = findImport(name);
    if (!address)
      return makeError("the code imports '", name,
                       "', which the runtime does not offer");
    if (Status status = patch(offset, address); !status)
      return status;
  }
  return {};
}

static Status protect(const CodeImage &image, std::byte *base, size_t size) {
  auto failure = [] {
    return makeError("cannot protect the code: ", describeErrno(errno));
  };
  if (mprotect(base, size, PROT_NONE) != 0)
    return failure();
  for (const Segment &segment : image.segments) {
    bool executable = segment.protection == Protection::ReadExecute;
    bool writable = segment.protection == Protection::ReadWrite;
    char *begin = reinterpret_cast<char *>(base + segment.offset);
    if (mprotect(begin, segment.size,
                 PROT_READ | (executable ? PROT_EXEC : 0) |
                     (writable ? PROT_WRITE : 0)) != 0)
      return failure();
    if (executable)
      __builtin___clear_cache(begin, begin + segment.size);
  }
  return {};
}

/// Names the functions in the file where `perf` looks for generated code.
static Status writePerfMap(const CodeImage &image, const std::byte *base) {
  std::string setting = readSetting("KERNELC_PERF_MAP", "0");
  if (setting == "0")
    return {};
  if (setting != "1")
    return makeError("KERNELC_PERF_MAP: expected 0 or 1, but got '", setting,
                     "'");
  std::string path = concat("/tmp/perf-", getpid(), ".map");
  int file = open(path.c_str(),
                  O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0644);
  if (file < 0)
    return makeError(path, ": ", describeErrno(errno));
  for (const auto &[name, offset, size] : image.symbols)
    dprintf(file, "%" PRIxPTR " %" PRIx64 " %s\n",
            reinterpret_cast<uintptr_t>(base) + offset, size, name.c_str());
  close(file);
  return {};
}

void LoadedImage::Unmap::operator()(std::byte *base) const {
  munmap(base, size);
}

Expected<LoadedImage> LoadedImage::load(const CodeImage &image) {
  Expected<uint64_t> size = checkLayout(image);
  if (!size)
    return size.error();
  void *memory = mmap(nullptr, *size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return makeError("cannot map the code: ", describeErrno(errno));
  auto *base = static_cast<std::byte *>(memory);
  Mapping mapping(base, Unmap{*size});

  for (const Segment &segment : image.segments)
    std::ranges::copy(segment.contents, base + segment.offset);
  Status status = relocate(image, base);
  if (status)
    status = protect(image, base, *size);
  if (status)
    status = writePerfMap(image, base);
  if (!status)
    return status.error();
  return LoadedImage(std::move(mapping),
                     reinterpret_cast<abi::EntryFn>(base + image.entry));
}
