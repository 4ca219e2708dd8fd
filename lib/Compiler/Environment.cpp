//===- Environment.cpp - Options from environment variables ---------------===//

#include "Compiler/Switches.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace kernelc {

/// An empty variable counts as unset.
static StringRef getVariable(const char *name) { return std::getenv(name); }

/// A variant may be compiled after the program has changed its folder.
static std::string makeAbsolute(StringRef folder) {
  llvm::SmallString<256> path(folder);
  if (folder.empty() || llvm::sys::fs::make_absolute(path))
    return folder.str();
  return std::string(path);
}

/// Empty for a user without a home.
static std::string getDefaultCacheFolder() {
  // The XDG specification says to ignore a relative path.
  if (StringRef base = getVariable("XDG_CACHE_HOME"); base.starts_with("/"))
    return (base + "/kernelc/modules").str();
  llvm::SmallString<256> home;
  if (!llvm::sys::path::home_directory(home) || !home.starts_with("/"))
    return "";
  return (home + "/.cache/kernelc/modules").str();
}

static Expected<uint64_t> parseCacheSize(StringRef setting) {
  StringRef unit = setting;
  uint64_t count = 0;
  bool hasCount = !unit.consumeInteger(10, count);
  int shift = llvm::StringSwitch<int>(unit)
                  .Case("", 0)
                  .CaseLower("k", 10)
                  .CaseLower("m", 20)
                  .CaseLower("g", 30)
                  .Default(-1);
  if (!hasCount || shift < 0 || count > UINT64_MAX >> shift)
    return Error{"KERNELC_CACHE_SIZE: expected a number of bytes such as "
                 "500M or 2G, but got '" +
                 setting.str() + "'"};
  return count << shift;
}

static Status readHopperOptions(HopperOptions &options) {
  if (Status status = options.switchOff(getVariable("KERNELC_HOPPER_OFF"));
      !status)
    return Error{"KERNELC_HOPPER_OFF: " + status.error().message};
  StringRef limit = getVariable("KERNELC_HOPPER_WAIT_SECONDS");
  uint16_t seconds = 0;
  if (!limit.empty() && limit.getAsInteger(10, seconds))
    return Error{"KERNELC_HOPPER_WAIT_SECONDS: expected a whole number up to "
                 "65535, but got '" +
                 limit.str() + "'"};
  options.waitSeconds = seconds;
  return {};
}

Expected<CompileOptions> CompileOptions::fromEnvironment() {
  CompileOptions options;
  options.dumpFolder = makeAbsolute(getVariable("KERNELC_DUMP_DIR"));
  Switches switches;
  if (Status status = readHopperOptions(switches.hopper); !status)
    return status.error();
  switches.applyTo(options);

  StringRef use = getVariable("KERNELC_CACHE");
  if (use == "0")
    return options;
  if (!use.empty() && use != "1")
    return Error{"KERNELC_CACHE: expected 0 or 1, but got '" + use.str() + "'"};
  options.cache.folder = makeAbsolute(getVariable("KERNELC_CACHE_DIR"));
  if (options.cache.folder.empty())
    options.cache.folder = getDefaultCacheFolder();
  if (StringRef size = getVariable("KERNELC_CACHE_SIZE"); !size.empty()) {
    Expected<uint64_t> bytes = parseCacheSize(size);
    if (!bytes)
      return bytes.error();
    options.cache.maxBytes = *bytes;
  }
  return options;
}

} // namespace kernelc
