//===- BuildIdentity.cpp - Which build of the compiler runs ---------------===//

#include "BuildIdentity.h"

#include "Compiler/Tools.h"
#include "Runtime/ModuleContents.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>
#include <sys/stat.h>

using llvm::StringRef;

namespace kernelc {

static llvm::ArrayRef<ElfW(Phdr)> getSegments(const dl_phdr_info &binary) {
  return {binary.dlpi_phdr, binary.dlpi_phnum};
}

/// The linker's hash of the binary, as it is loaded: the file may have changed.
static StringRef findBuildId(const dl_phdr_info &binary) {
  for (const auto &segment : getSegments(binary)) {
    if (segment.p_type != PT_NOTE)
      continue;
    uint64_t alignment = segment.p_align == 8 ? 8 : 4;
    StringRef notes(
        reinterpret_cast<const char *>(binary.dlpi_addr + segment.p_vaddr),
        segment.p_filesz);
    for (ElfW(Nhdr) note; notes.size() >= sizeof(note);) {
      std::memcpy(&note, notes.data(), sizeof(note));
      size_t contents = llvm::alignTo(sizeof(note) + note.n_namesz, alignment);
      if (note.n_type == NT_GNU_BUILD_ID &&
          notes.substr(sizeof(note), note.n_namesz) == StringRef("GNU\0", 4))
        return notes.substr(contents, note.n_descsz);
      notes = notes.substr(llvm::alignTo(contents + note.n_descsz, alignment));
    }
  }
  return {};
}

/// Empty on failure.
static std::string identify(const dl_phdr_info &binary) {
  if (StringRef id = findBuildId(binary); !id.empty())
    return llvm::toHex(id);
  // Some distributions link LLVM without a build id.
  struct stat file{};
  if (stat(*binary.dlpi_name ? binary.dlpi_name : "/proc/self/exe", &file) != 0)
    return "";
  return llvm::formatv("{0}-{1}-{2}.{3}", file.st_ino, file.st_size,
                       file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

template <typename Function>
static std::string identifyBinaryOf(Function *function) {
  struct Search {
    uintptr_t address;
    std::string identity;
  } search{reinterpret_cast<uintptr_t>(function)};
  dl_iterate_phdr(
      [](dl_phdr_info *binary, size_t, void *data) -> int {
        auto &[address, identity] = *static_cast<Search *>(data);
        for (const auto &segment : getSegments(*binary)) {
          if (segment.p_type == PT_LOAD &&
              address - binary->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
            identity = identify(*binary);
            return true;
          }
        }
        return false;
      },
      &search);
  return search.identity;
}

static std::optional<std::string> computeBuildIdentity() {
  std::vector<std::string> parts = {
      getVersionLine(),
      identifyBinaryOf(computeBuildIdentity),
      identifyBinaryOf(ModuleContents::isModuleFile),
      identifyBinaryOf(mlir::isBytecode),
      identifyBinaryOf(llvm::sys::getProcessTriple),
  };
  if (llvm::is_contained(parts, ""))
    return std::nullopt;
  return llvm::join(parts, " ");
}

const std::optional<std::string> &getBuildIdentity() {
  // Never destroyed: other threads may compile while the process exits.
  static const auto &identity = *new auto(computeBuildIdentity());
  return identity;
}

} // namespace kernelc
