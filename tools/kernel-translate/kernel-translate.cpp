//===- kernel-translate.cpp - Compiles kernel IR --------------------------===//

#include "Compiler/Switches.h"
#include "Compiler/Tools.h"
#include "Compiler/Variants.h"
#include "Runtime/File.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>

using namespace kernelc;
namespace cl = llvm::cl;

namespace {

struct Arguments {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> input{cl::Positional, cl::desc("FILE"),
                             cl::cat(category)};
  cl::opt<std::string> output{"o", cl::value_desc("OUT"),
                              cl::desc("The output file; - prints text"),
                              cl::init("-"), cl::cat(category)};
  cl::list<std::string> targets{
      "target", cl::value_desc("TARGET,..."), cl::CommaSeparated,
      cl::desc("cpu (the default), sm_80 or sm_90a"), cl::cat(category)};
  cl::opt<std::string> emit{
      "emit", cl::value_desc("module|llvm|asm|ptx|cubin"),
      cl::desc("A module (the default); optimised LLVM IR or assembly for cpu; "
               "PTX or a cubin for a GPU"),
      cl::init("module"), cl::cat(category)};
  cl::opt<std::string> kernel{"kernel", cl::value_desc("NAME"),
                              cl::desc("Compile only this kernel"),
                              cl::cat(category)};
  cl::opt<bool> trace{"trace", cl::desc("Keep kernel.trace_value"),
                      cl::cat(category)};
  cl::opt<bool> strided{
      "strided", cl::desc("Outside a module, give the variant for any strides"),
      cl::cat(category)};
  cl::opt<bool> remarks{"remarks", cl::desc("Show the compiler's remarks"),
                        cl::cat(category)};
  cl::opt<std::string> architecture{
      "cpu-arch", cl::value_desc("ARCH"),
      cl::desc("x86_64 or aarch64 (default: the host's)"),
      cl::init(std::string(getHostArchitecture())), cl::cat(category)};
  cl::list<std::string> isas{
      "cpu-isa", cl::value_desc("LEVEL,..."), cl::CommaSeparated,
      cl::desc(
          "generic, avx2, avx512 or avx512bf16 (default: all for a module, "
          "and the host's best for text)"),
      cl::cat(category)};
  cl::opt<std::string> vectorShape{
      "cpu-vector-shape", cl::value_desc("LEVEL"),
      cl::desc("For tests: use this level's vector width and register count"),
      cl::cat(category)};
};

} // namespace

static Status checkArguments(const Arguments &arguments,
                             const ModuleOptions &targets) {
  if (arguments.input.empty())
    return Error{"no FILE to compile; --help shows the usage"};
  const std::string &emit = arguments.emit;
  bool isModule = emit == "module";
  bool isForCpu = emit == "llvm" || emit == "asm";
  if (!isModule && !isForCpu && emit != "ptx" && emit != "cubin")
    return Error{"--emit: expected module, llvm, asm, ptx or cubin, but got '" +
                 emit + "'"};
  if ((isModule || emit == "cubin") && arguments.output == "-")
    return Error{"a " + emit + " is binary: name its file with -o"};
  if (!isModule && (targets.cpu != isForCpu ||
                    targets.gpuTargets.size() != (isForCpu ? 0 : 1)))
    return Error{"--emit=" + emit + " needs one target: " +
                 (isForCpu ? "cpu" : "sm_80 or sm_90a")};
  if (!targets.cpu && (arguments.architecture.getNumOccurrences() ||
                       arguments.isas.getNumOccurrences() ||
                       arguments.vectorShape.getNumOccurrences()))
    return Error{"the options --cpu-* need the target cpu"};
  if (isModule && arguments.strided)
    return Error{"--strided is for text: a module serves any strides"};
  if (!isModule && arguments.isas.size() > 1)
    return Error{"text is for one level, but --cpu-isa names " +
                 std::to_string(arguments.isas.size())};
  if (llvm::sys::fs::is_regular_file(arguments.output) &&
      llvm::sys::fs::equivalent(arguments.input, arguments.output))
    return Error{arguments.output + ": the output would replace the input"};
  return {};
}

static Expected<CompileOptions> getCompileOptions(const Arguments &arguments) {
  Expected<CompileOptions> environment = CompileOptions::fromEnvironment();
  if (!environment)
    return environment;
  // Its output is the user's own store of compiled code, so it takes no cache.
  CompileOptions options = *environment;
  options.cache = {};
  if (arguments.remarks)
    options.onRemark = [](std::string_view remark) {
      llvm::errs() << remark << "\n";
    };
  if (arguments.vectorShape.getNumOccurrences()) {
    Expected<CpuIsa> isa = parseCpuIsa(arguments.vectorShape);
    if (!isa)
      return isa.error();
    Switches switches = Switches::of(options);
    switches.vectorShape = *isa;
    switches.applyTo(options);
  }
  return options;
}

/// Empty only for a module, which then gets them all.
static Expected<std::vector<CpuIsa>> getLevels(const Arguments &arguments) {
  if (arguments.isas.empty() && arguments.emit != "module") {
    Expected<CpuIsa> isa = getDefaultCpuIsa(arguments.architecture);
    if (!isa)
      return isa.error();
    return std::vector{*isa};
  }
  std::vector<CpuIsa> isas;
  for (const std::string &name : arguments.isas) {
    Expected<CpuIsa> isa = parseCpuIsa(name);
    if (!isa)
      return isa.error();
    isas.push_back(*isa);
  }
  return isas;
}

static Expected<std::string> compile(const Arguments &arguments,
                                     ModuleOptions targets) {
  Expected<CompileOptions> options = getCompileOptions(arguments);
  if (!options)
    return options.error();
  if (targets.cpu) {
    Expected<std::vector<CpuIsa>> isas = getLevels(arguments);
    if (!isas)
      return isas.error();
    targets.isas = *isas;
  }

  Expected<KernelSource> source = KernelSource::load(arguments.input);
  if (source && !arguments.kernel.empty())
    source = source->select(arguments.kernel);
  if (!source)
    return source.error();

  if (arguments.emit == "module") {
    Expected<Module> module = source->compileModule(targets, *options);
    if (!module)
      return module.error();
    return module->serialize();
  }

  if (!targets.cpu) {
    GpuVariantSpec spec{*targets.gpuTargets.begin(), !arguments.strided,
                        arguments.trace};
    return arguments.emit == "ptx" ? compileToPtx(*source, spec, *options)
                                   : compileToCubin(*source, spec, *options);
  }

  VariantSpec spec{
      arguments.architecture, targets.isas.front(), {}, arguments.trace};
  if (!arguments.strided)
    spec.predicates.push_back(LaunchPredicate::UnitStride);
  return compileToText(
      *source, arguments.emit == "llvm" ? CodeText::LLVM : CodeText::Assembly,
      spec, *options);
}

static Status translate(const Arguments &arguments) {
  ModuleOptions targets{.architecture = arguments.architecture,
                        .trace = arguments.trace};
  if (!arguments.targets.empty())
    if (Status status = targets.setTargets(
            std::vector(arguments.targets.begin(), arguments.targets.end()));
        !status)
      return status;
  if (Status status = checkArguments(arguments, targets); !status)
    return status;
  Expected<std::string> product = compile(arguments, targets);
  if (!product)
    return product.error();
  if (arguments.output != "-")
    return writeFile(arguments.output, *product);

  llvm::outs() << *product;
  llvm::outs().flush();
  std::error_code problem = llvm::outs().error();
  llvm::outs().clear_error();
  if (problem)
    return Error{"standard output: " + problem.message()};
  return {};
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // A file that is too large is a failed write, not a crash.
  std::signal(SIGXFSZ, SIG_IGN);
  Arguments arguments;
  cl::HideUnrelatedOptions(arguments.category);
  registerVersionPrinter();
  cl::ParseCommandLineOptions(argc, argv, "Compiles kernel IR for a device\n");

  Status status = translate(arguments);
  if (status)
    return 0;
  llvm::errs() << formatError("kernel-translate", status.error()) << "\n";
  return 1;
}
