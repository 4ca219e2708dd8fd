//===- Cache.cpp - Compiled variants on disk ------------------------------===//

#include "Cache.h"

#include "BuildIdentity.h"
#include "Compiler/CacheNotes.h"
#include "Digest.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;
using llvm::StringRef;

namespace kernelc {

static constexpr StringRef kExtension = ".kmod";
static constexpr StringRef kNoteExtension = ".note";
static constexpr StringRef kTemporaryExtension = ".tmp";
/// A temporary file of this age has lost its writer.
static constexpr std::chrono::hours kOrphanAge(1);

//===----------------------------------------------------------------------===//
// Entries
//
// The key and the remarks are comments at the top of the module's IR, where the
// module's checksum covers them.
//===----------------------------------------------------------------------===//

static constexpr StringRef kKeyMark = "// key: ";
static constexpr StringRef kRemarkMark = "// remark: ";
/// Starts each line of a remark after the first.
static constexpr StringRef kMoreMark = "//   ";

static std::string encode(StringRef key, CacheEntry entry,
                          const Signature &signature, std::string_view ir) {
  ModuleContents module{.ir = (kKeyMark + key + "\n").str()};
  for (StringRef remark : entry.remarks) {
    StringRef mark = kRemarkMark;
    for (StringRef line : llvm::split(remark, '\n'))
      module.ir += (std::exchange(mark, kMoreMark) + line + "\n").str();
  }
  module.ir += ir;
  module.kernels.push_back({signature});
  addVariant(module.kernels.front(), std::move(entry.variant));
  return module.serialize();
}

static std::optional<CacheEntry> decode(StringRef key, std::string_view bytes) {
  Expected<ModuleContents> module = ModuleContents::deserialize(bytes);
  if (!module || module->kernels.size() != 1)
    return std::nullopt;
  CompiledKernel &kernel = module->kernels.front();
  if (kernel.variants.size() + kernel.gpuVariants.size() != 1)
    return std::nullopt;
  auto [line, rest] = StringRef(module->ir).split('\n');
  if (!line.consume_front(kKeyMark) || line != key)
    return std::nullopt;

  CacheEntry entry;
  if (kernel.variants.empty())
    entry.variant = std::move(kernel.gpuVariants.front());
  else
    entry.variant = std::move(kernel.variants.front());
  while (true) {
    std::tie(line, rest) = rest.split('\n');
    if (line.consume_front(kRemarkMark))
      entry.remarks.push_back(line.str());
    else if (!entry.remarks.empty() && line.consume_front(kMoreMark))
      entry.remarks.back() += "\n" + line.str();
    else
      return entry;
  }
}

//===----------------------------------------------------------------------===//
// The folder
//===----------------------------------------------------------------------===//

static bool isHashedName(StringRef name, StringRef extension) {
  return name.consume_back(extension) && name.size() == kDigestLength &&
         llvm::all_of(name, llvm::isHexDigit);
}

static bool isTemporaryName(StringRef name) {
  if (!name.consume_back(kTemporaryExtension))
    return false;
  StringRef target = name.rsplit('-').first;
  return isHashedName(target, kExtension) ||
         isHashedName(target, kNoteExtension);
}

/// Removes the entries that were used longest ago until the rest fit. It leaves
/// other files alone, since the folder may be anyone's.
static void trim(const CacheOptions &options) {
  struct File {
    llvm::sys::TimePoint<> used;
    uint64_t size;
    std::string path;
  };
  std::vector<File> entries;
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(options.folder, error,
                                   /*follow_symlinks=*/false);
       !error && file != fs::directory_iterator(); file.increment(error)) {
    StringRef name = llvm::sys::path::filename(file->path());
    bool isEntry = isHashedName(name, kExtension);
    if (!isEntry && !isTemporaryName(name))
      continue;
    llvm::ErrorOr<fs::basic_file_status> status = file->status();
    if (!status)
      continue;
    llvm::sys::TimePoint<> used = status->getLastModificationTime();
    if (isEntry) {
      entries.push_back({used, status->getSize(), file->path()});
      total += status->getSize();
    } else if (std::chrono::system_clock::now() - used > kOrphanAge) {
      unlink(file->path().c_str());
    }
  }
  if (total <= options.maxBytes)
    return;

  std::ranges::sort(entries, {}, &File::used);
  for (const File &entry : entries) {
    if (total <= options.maxBytes)
      break;
    // Another process may be removing the same entries.
    if (unlink(entry.path.c_str()) == 0 || errno == ENOENT)
      total -= entry.size;
  }
}

CacheSlot::CacheSlot(const CacheOptions &options,
                     std::vector<std::string_view> request)
    : options(options) {
  if (options.folder.empty() || !getBuildIdentity())
    return;
  request.push_back(*getBuildIdentity());
  key = computeDigest(request);
}

std::string CacheSlot::getPath() const {
  return options.folder + "/" + key + kExtension.str();
}

/// An entry is native code, so one that another user could have written must
/// not run.
static bool isTrusted(const struct stat &file) {
  return S_ISREG(file.st_mode) && !(file.st_mode & (S_IWGRP | S_IWOTH)) &&
         (file.st_uid == geteuid() || file.st_uid == 0);
}

static std::unique_ptr<llvm::MemoryBuffer> readEntry(const std::string &path) {
  int descriptor =
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0)
    return nullptr;
  llvm::scope_exit closeFile([&] { close(descriptor); });
  struct stat file{};
  if (fstat(descriptor, &file) != 0 || !isTrusted(file))
    return nullptr;
  // A mapped file that someone cuts short would end the process.
  auto bytes = llvm::MemoryBuffer::getOpenFile(descriptor, path, file.st_size,
                                               /*RequiresNullTerminator=*/true,
                                               /*IsVolatile=*/true);
  if (!bytes)
    return nullptr;
  // Many file systems do not keep access times.
  futimens(descriptor, nullptr);
  return std::move(*bytes);
}

/// Unlike `writeFile`, this replaces whatever has the name, follows no link,
/// and does not wait for the disk: the checksum finds what a crash leaves.
static bool writeEntry(const std::string &path, StringRef bytes) {
  std::string temporary = path + "-XXXXXX" + kTemporaryExtension.str();
  int descriptor =
      mkostemps(temporary.data(), kTemporaryExtension.size(), O_CLOEXEC);
  if (descriptor < 0)
    return false;
  bool isWhole =
      write(descriptor, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (close(descriptor) == 0 && isWhole &&
      std::rename(temporary.c_str(), path.c_str()) == 0)
    return true;
  unlink(temporary.c_str());
  return false;
}

static bool addEntry(const CacheOptions &options, const std::string &path,
                     StringRef bytes) {
  if (fs::create_directories(options.folder, /*IgnoreExisting=*/true,
                             fs::owner_all))
    return false;
  bool isWritten = bytes.size() <= options.maxBytes && writeEntry(path, bytes);
  trim(options);
  return isWritten;
}

std::optional<CacheEntry> CacheSlot::load() const {
  auto bytes = isEnabled() ? readEntry(getPath()) : nullptr;
  return bytes ? decode(key, bytes->getBuffer()) : std::nullopt;
}

void CacheSlot::store(CacheEntry entry, const Signature &signature,
                      std::string_view ir) const {
  addEntry(options, getPath(), encode(key, std::move(entry), signature, ir));
}

//===----------------------------------------------------------------------===//
// Notes
//
// The first line of one is the hash of the text that follows.
//===----------------------------------------------------------------------===//

std::string hashNote(std::string_view text) {
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)),
                     /*LowerCase=*/true);
}

static std::string getNotePath(const CacheOptions &options,
                               std::string_view key) {
  return options.folder + "/" + hashNote(key) + kNoteExtension.str();
}

std::optional<std::string> loadNote(const CacheOptions &options,
                                    std::string_view key) {
  auto bytes =
      options.folder.empty() ? nullptr : readEntry(getNotePath(options, key));
  if (!bytes)
    return std::nullopt;
  auto [checksum, text] = bytes->getBuffer().split('\n');
  if (checksum != hashNote(text))
    return std::nullopt;
  return text.str();
}

bool storeNote(const CacheOptions &options, std::string_view key,
               std::string_view text) {
  return !options.folder.empty() &&
         addEntry(options, getNotePath(options, key),
                  hashNote(text) + "\n" + std::string(text));
}

} // namespace kernelc
