//===- File.cpp - Whole-file reads and all-or-nothing writes --------------===//

#include "Runtime/File.h"

#include "HeldSignals.h"
#include "Support.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

using namespace kernelc;
namespace fs = std::filesystem;

namespace {
struct Close {
  void operator()(std::FILE *file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;
} // namespace

static Error makeReadError(const std::string &path) {
  return makeError(path, ": cannot read: ", describeErrno(errno));
}

static Error makeWriteError(const std::string &path, int code = errno) {
  return makeError(path, ": cannot write: ", describeErrno(code));
}

Expected<std::string> kernelc::readFile(const std::string &path) {
  return catchExceptions([&]() -> Expected<std::string> {
    File file(std::fopen(path.c_str(), "rbe"));
    if (!file)
      return makeReadError(path);
    std::string contents;
    // Only a hint: a pipe has no size.
    std::error_code unsized;
    if (uintmax_t size = fs::file_size(path, unsized); !unsized)
      contents.reserve(size);
    std::array<char, 1 << 16> chunk;
    while (!std::feof(file.get())) {
      size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
      if (std::ferror(file.get()))
        return makeReadError(path);
      contents.append(chunk.data(), count);
    }
    return contents;
  });
}

Status kernelc::writeFile(const std::string &path, std::string_view contents) {
  FileTransaction transaction;
  if (Status status = transaction.stage(path, contents); !status)
    return status;
  return transaction.commit();
}

static bool writeAll(std::FILE *file, std::string_view contents) {
  return (contents.empty() ||
          std::fwrite(contents.data(), contents.size(), 1, file) == 1) &&
         std::fflush(file) == 0;
}

/// Whether the path stands for a descriptor that is already open. Even if that
/// leads to a regular file, replacing the file would cut the descriptor off.
static bool namesDescriptor(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

/// Follows links, even to a file that does not exist yet, so that the rename
/// replaces the file and not the link. The caller has ruled out a cycle.
static fs::path resolveTarget(fs::path path, std::error_code &error) {
  std::error_code absent;
  while (!error && fs::is_symlink(path, absent))
    path = path.parent_path() / fs::read_symlink(path, error);
  if (!error)
    path = fs::absolute(path, error);
  return error ? path : fs::weakly_canonical(path, error);
}

//===----------------------------------------------------------------------===//
// Temporary files
//
// Where the file system allows, one has no name until the commit, so a process
// that is killed leaves nothing behind. Its descriptor stays open, and its path
// is that of the descriptor.
//===----------------------------------------------------------------------===//

static constexpr std::string_view kDescriptorFolder = "/proc/self/fd/";
/// Leaves the process most of its descriptors.
static constexpr size_t kMaxUnnamedFiles = 64;

/// Calls `create` with new names in `directory` until one is free. Returns that
/// name, or an empty one if `create` fails for another reason.
template <typename Create>
static std::string takeName(const fs::path &directory, Create create) {
  static std::atomic<uint64_t> counter;
  while (true) {
    std::string path =
        directory / concat(".kernelc-", getpid(), "-", counter++, ".tmp");
    if (create(path.c_str()))
      return path;
    if (errno != EEXIST)
      return "";
  }
}

static File createNamed(const fs::path &directory, std::string &path) {
  File file;
  path = takeName(directory, [&](const char *name) {
    file.reset(std::fopen(name, "wbxe"));
    return file != nullptr;
  });
  return file;
}

static File createUnnamed(const fs::path &directory, std::string &path) {
  int descriptor =
      open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  if (descriptor < 0)
    return nullptr;
  path = concat(kDescriptorFolder, descriptor);
  File file(std::fopen(path.c_str(), "wbe"));
  if (!file)
    close(descriptor);
  return file;
}

static void removeTemporary(const std::string &path) {
  if (path.starts_with(kDescriptorFolder))
    close(std::stoi(path.substr(kDescriptorFolder.size())));
  else
    unlink(path.c_str());
}

/// Only a file with a name can be renamed.
static bool ensureName(std::string &path, const fs::path &directory) {
  if (!path.starts_with(kDescriptorFolder))
    return true;
  std::string name = takeName(directory, [&](const char *name) {
    return linkat(AT_FDCWD, path.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) ==
           0;
  });
  if (name.empty())
    return false;
  removeTemporary(std::exchange(path, std::move(name)));
  return true;
}

//===----------------------------------------------------------------------===//
// FileTransaction
//===----------------------------------------------------------------------===//

FileTransaction::~FileTransaction() {
  for (const Replacement &replacement : replacements)
    removeTemporary(replacement.temporary);
}

Status FileTransaction::stage(const std::string &path,
                              std::string_view contents) {
  struct stat old{};
  bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT)
    return makeWriteError(path);
  if ((exists && S_ISDIR(old.st_mode)) || path.ends_with('/'))
    return makeWriteError(path, EISDIR);
  if (exists && access(path.c_str(), W_OK) != 0)
    return makeWriteError(path);
  if (exists && (!S_ISREG(old.st_mode) || namesDescriptor(path))) {
    streams.push_back({path, std::string(contents)});
    return {};
  }

  std::error_code error;
  fs::path target = resolveTarget(path, error);
  if (error)
    return makeWriteError(path, error.value());
  if (std::ranges::count(replacements, target.string(), &Replacement::target))
    return makeError(path, ": cannot write: it is named as an output twice");

  std::string temporary;
  File file;
  if (replacements.size() < kMaxUnnamedFiles)
    file = createUnnamed(target.parent_path(), temporary);
  if (!file)
    file = createNamed(target.parent_path(), temporary);
  if (!file)
    return makeWriteError(path);
  int descriptor = fileno(file.get());
  // Only root may give a file away, and some file systems have no permissions.
  if (exists) {
    if (fchown(descriptor, old.st_uid, old.st_gid) != 0)
      std::ignore = fchown(descriptor, -1, old.st_gid);
    fchmod(descriptor, old.st_mode & ACCESSPERMS);
  }
  // Without the sync, a crash could keep the rename and lose the contents.
  if (!writeAll(file.get(), contents) || fsync(descriptor) != 0) {
    Error failure = makeWriteError(path);
    removeTemporary(temporary);
    return failure;
  }
  replacements.push_back({std::move(temporary), target});
  return {};
}

static bool swapFiles(const std::string &a, const std::string &b) {
  return renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) ==
         0;
}

Status FileTransaction::commit() {
  // Streams go first: they are likelier to fail, and cannot be taken back.
  for (const auto &[path, contents] : std::exchange(streams, {})) {
    File file(std::fopen(path.c_str(), "abe"));
    if (!file || !writeAll(file.get(), contents))
      return makeWriteError(path);
  }

  // Ctrl-C comes before all the files change, or after.
  HeldSignals held;
  for (auto &[temporary, target] : replacements)
    if (!ensureName(temporary, fs::path(target).parent_path()))
      return makeWriteError(target);

  // Swapping keeps each old file under the temporary name until all are in
  // place. New files, and file systems that cannot swap, take a plain rename.
  std::vector<const Replacement *> swapped, created;
  for (const Replacement &replacement : replacements) {
    const auto &[temporary, target] = replacement;
    std::error_code absent;
    bool exists = fs::is_regular_file(target, absent);
    if (exists && swapFiles(temporary, target)) {
      swapped.push_back(&replacement);
    } else if (std::rename(temporary.c_str(), target.c_str()) != 0) {
      Error failure = makeWriteError(target);
      for (const Replacement *done : swapped)
        swapFiles(done->temporary, done->target);
      for (const Replacement *done : created)
        unlink(done->target.c_str());
      return failure;
    } else if (!exists) {
      created.push_back(&replacement);
    }
  }
  for (const Replacement *done : swapped)
    unlink(done->temporary.c_str());
  replacements.clear();
  return {};
}
