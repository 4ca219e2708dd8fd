//===- kernel-run.cpp - Runs a kernel on .npy arrays ----------------------===//

#include "Arrays.h"
#include "Compiler/Switches.h"
#include "Compiler/Tools.h"
#include "Compiler/Variants.h"
#include "Interpreter/Interpreter.h"
#include "Npz.h"
#include "Options.h"
#include "Runtime/GpuExecutable.h"
#include "Timing.h"
#include "Tuning.h"
#include "Tuning/Compare.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>

using namespace kernelc;
using mlir::kernel::Interpreter;

namespace {
struct Engines {
  /// The device that the user asked for.
  std::unique_ptr<Executable> device;
  /// Only for --check.
  std::unique_ptr<Interpreter> reference;
};
} // namespace

static void discardLine(std::string_view) {}

static Expected<std::unique_ptr<Executable>>
createDevice(const RunOptions &options, const std::optional<Module> &module,
             const KernelSource &source) {
  Expected<CompileOptions> compileOptions = CompileOptions::fromEnvironment();
  if (!compileOptions)
    return compileOptions.error();

  // A lower level would answer for code that never ran.
  if (options.device == Device::Cpu && options.cpuIsa) {
    Expected<CpuIsa> isa = getUsableCpuIsa(options.cpuIsa);
    if (!isa)
      return isa.error();
    if (*isa != options.cpuIsa)
      return Error{"--cpu-isa: this host has " + std::string(getName(*isa)) +
                   ", but not " + std::string(getName(*options.cpuIsa))};
  }

  Switches switches = Switches::of(*compileOptions);
  switches.vectorShape = options.cpuVectorShape;
  switches.applyTo(*compileOptions);
  if (options.remarks)
    compileOptions->onRemark = [](std::string_view remark) {
      std::fprintf(stderr, "%s\n", std::string(remark).c_str());
    };
  DeviceOptions device{options.device, options.cpuIsa, options.seed};
  if (module)
    return createCompilingExecutable(*module, options.kernel, device,
                                     *compileOptions);
  return source.createExecutable(options.kernel, device, *compileOptions);
}

static Expected<Engines> createEngines(const RunOptions &options,
                                       const std::string &bytes) {
  std::optional<Module> module;
  if (ModuleContents::isModuleFile(bytes)) {
    Expected<Module> decoded = Module::deserialize(bytes);
    if (!decoded)
      return Error{options.file + ": " + decoded.error().message};
    module = std::move(*decoded);
  }
  Expected<KernelSource> source =
      module ? KernelSource::fromModule(*module)
             : KernelSource::parse(bytes, options.file);
  if (!source)
    return source.error();
  if (Expected<KernelSource> kernel = source->select(options.kernel); !kernel)
    return Error{options.file + ": " + kernel.error().message};

  auto device = createDevice(options, module, *source);
  if (!device)
    return device.error();
  if (!options.check)
    return Engines{std::move(*device)};
  auto reference = createInterpreter(*source, options.kernel);
  if (!reference)
    return reference.error();
  return Engines{std::move(*device), std::move(*reference)};
}

/// The device with the tuned block sizes.
static Expected<std::unique_ptr<Executable>>
createTunedDevice(const RunOptions &options, const std::string &bytes,
                  const Signature &signature, const LaunchArrays &arrays) {
  auto compile =
      [&](const std::string &ir,
          const RunOptions &settings) -> Expected<std::unique_ptr<Executable>> {
    Expected<KernelSource> source = KernelSource::parse(ir, options.file);
    if (!source)
      return source.error();
    return createDevice(settings, std::nullopt, *source);
  };
  RunOptions quiet = options;
  quiet.remarks = false;
  Expected<std::string> tuned =
      findTunedText(bytes, signature, arrays.getViews(), options,
                    [&](const std::string &ir) { return compile(ir, quiet); });
  if (!tuned)
    return tuned.error();
  return compile(*tuned, options);
}

static bool wouldReplace(const std::string &written, const std::string &read) {
  std::error_code absent;
  return std::filesystem::is_regular_file(written, absent) &&
         std::filesystem::equivalent(written, read, absent);
}

static bool holdsArchive(const std::string &path) {
  std::string start(4, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return isNpzFile(start);
}

static Status checkOutputPaths(const Signature &signature,
                               const RunOptions &options) {
  std::vector<std::string> written = options.outputs;
  written.push_back(options.trace);
  for (const std::string &path : written) {
    if (wouldReplace(path, options.file))
      return Error{path + ": an output would replace the kernel's file"};
    for (const std::string &input : options.inputs)
      if (wouldReplace(path, input) && holdsArchive(input))
        return Error{path + ": an output would replace all the arrays of this "
                            "input; name another file"};
  }

  size_t count = 0;
  std::string names;
  for (const Parameter &parameter : signature.parameters)
    if (parameter.isOutput())
      names += (count++ == 0 ? " (" : ", ") + parameter.name;
  bool hasOtherUse = options.check || options.repeat || options.stats ||
                     options.tune || !options.trace.empty();
  if (options.outputs.size() == count || namesArchive(options.outputs) ||
      (options.outputs.empty() && hasOtherUse))
    return {};
  return Error{"kernel @" + signature.name + " has " + std::to_string(count) +
               (count == 1 ? " output" : " outputs") + names +
               (count == 0 ? "" : ")") + ", but --output names " +
               std::to_string(options.outputs.size())};
}

static Status measure(const Executable &device, const LaunchArrays &arrays,
                      const LaunchArrays &initial, const RunOptions &options) {
  Expected<double> median = timeLaunches(device, arrays, initial, options);
  if (!median)
    return median.error();
  std::printf(isSimulated(options.device)
                  ? "simulating took a median of %.6f ms, which says nothing "
                    "of a GPU's speed\n"
                  : "median: %.6f ms\n",
              *median);
  return {};
}

/// Runs the interpreter on `initial`, and compares its outputs with `arrays`.
static Status check(const Interpreter &reference, const LaunchArrays &arrays,
                    const LaunchArrays &initial, const RunOptions &options) {
  auto unwritten = reference.launchAndFindUnwritten(
      initial.getViews(), {.threads = options.threads, .print = discardLine});
  if (!unwritten)
    return unwritten.error();

  int64_t compared = 0;
  int64_t ignored = 0;
  const std::vector<Parameter> &parameters =
      reference.getSignature().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].isOutput())
      continue;
    const ArrayView &actual = arrays.getViews()[i];
    if (Status status = compareArrays(actual, initial.getViews()[i],
                                      (*unwritten)[i], options.tolerance);
        !status)
      return Error{
          "output '" + parameters[i].name +
          "' differs from the interpreter's: " + status.error().message};
    int64_t skipped = std::ranges::count((*unwritten)[i], true);
    compared += actual.getNumElements() - skipped;
    ignored += skipped;
  }
  std::string line = "check passed: the outputs match the interpreter's (" +
                     std::to_string(compared) + " compared";
  if (ignored != 0)
    line += ", " + std::to_string(ignored) + " never written";
  std::printf("%s)\n", line.c_str());
  return {};
}

/// Launches once, then as --repeat and --check ask.
static Status execute(const Engines &engines, const LaunchArrays &arrays,
                      const RunOptions &options, Trace &trace) {
  auto launch = [&] {
    Status status = engines.device->launch(
        arrays.getViews(), {.threads = options.threads,
                            .trace = options.trace.empty() ? nullptr : &trace});
    if (status && options.stats)
      std::fputs(takeSimulatorStats().c_str(), stdout);
    return status;
  };
  if (!options.repeat && !options.check)
    return launch();

  Expected<LaunchArrays> initial = arrays.fork();
  if (!initial)
    return initial.error();
  Status status = launch();
  if (status && options.repeat)
    status = measure(*engines.device, arrays, *initial, options);
  if (status && options.check)
    status = check(*engines.reference, arrays, *initial, options);
  return status;
}

static Status run(const RunOptions &options) {
  Expected<std::string> bytes = readFile(options.file);
  if (!bytes)
    return bytes.error();
  if (!ModuleContents::isModuleFile(*bytes))
    *bytes = decodeText(*bytes);
  Expected<Engines> engines = createEngines(options, *bytes);
  if (!engines)
    return engines.error();
  Signature signature = engines->device->getSignature();
  Expected<LaunchArrays> arrays =
      LaunchArrays::load(signature, options.inputs, options.sizes);
  if (!arrays)
    return arrays.error();
  if (Status status = checkOutputPaths(signature, options); !status)
    return status;
  if (options.tune) {
    auto tuned = createTunedDevice(options, *bytes, signature, *arrays);
    if (!tuned)
      return tuned.error();
    engines->device = std::move(*tuned);
  }

  Trace trace;
  if (Status status = execute(*engines, *arrays, options, trace); !status)
    return status;
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    return Error{"cannot write to standard output"};

  FileTransaction files;
  Status status = arrays->stageOutputs(options.outputs, files);
  if (status && !options.trace.empty())
    status = files.stage(options.trace, trace.toJson(signature.name));
  return status ? files.commit() : status;
}

static Status runCommand(std::span<const char *const> words) {
  Expected<RunOptions> options = parseRunOptions(words);
  if (!options)
    return options.error();
  if (options->help || options->version) {
    std::fputs((options->help ? getRunHelp() : getVersionLine()).c_str(),
               stdout);
    return {};
  }
  try {
    return run(*options);
  } catch (const std::bad_alloc &) {
    return Error{"out of memory"};
  }
}

int main(int argc, char **argv) {
  // A write that fails must be an error, so that staged files are removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  Status status = runCommand({argv + 1, argv + argc});
  if (status)
    return 0;
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n",
               formatError("kernel-run", status.error()).c_str());
  return 1;
}
