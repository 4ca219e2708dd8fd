//===- KernelSource.cpp - Reading, choosing and interpreting kernels ------===//

#include "Compiler/Compiler.h"

#include "Compiler/Tools.h"
#include "Compiler/Variants.h"
#include "Digest.h"
#include "Interpreter/Interpreter.h"
#include "Metadata.h"
#include "ParsedSource.h"
#include "Runtime/File.h"
#include "StageDump.h"

namespace kernelc {

Expected<KernelSource> KernelSource::parse(std::string_view text,
                                           std::string name) {
  KernelSource source;
  source.text = std::make_shared<const std::string>(decodeText(text));
  auto parsed = ParsedSource::parse(*source.text, name);
  if (!parsed)
    return parsed.error();
  source.name = std::move(name);
  for (mlir::kernel::FuncOp kernel : (*parsed)->getKernels())
    source.signatures.push_back(getSignature(kernel));
  return source;
}

Expected<KernelSource> KernelSource::load(const std::string &path) {
  Expected<std::string> text = readFile(path);
  if (!text)
    return text.error();
  if (!ModuleContents::isModuleFile(*text))
    return parse(*text, path);
  Expected<Module> module = Module::deserialize(*text);
  if (!module)
    return Error{path + ": " + module.error().message};
  return fromModule(*module);
}

Expected<KernelSource> KernelSource::fromModule(const Module &module) {
  return parse(module.getIr(), "<the module's IR>");
}

Expected<KernelSource> KernelSource::fromKernel(mlir::kernel::FuncOp kernel,
                                                std::string text,
                                                std::string name) {
  if (Status status = screenText(text, name); !status)
    return status.error();
  KernelSource source;
  source.text = std::make_shared<const std::string>(std::move(text));
  source.name = std::move(name);
  source.signatures = {getSignature(kernel)};
  return source;
}

Expected<KernelSource> KernelSource::select(std::string_view kernel) const {
  // A module without code finds kernels, and words its errors, like any other.
  ModuleContents module;
  for (const Signature &signature : signatures)
    module.kernels.push_back({signature});
  Expected<const CompiledKernel *> found = module.findKernel(kernel);
  if (!found)
    return found.error();
  KernelSource selected = *this;
  selected.signatures = {(*found)->signature};
  return selected;
}

std::string getDigest(const KernelSource &source) {
  // The name is that of the file in every location that the text leaves out.
  std::vector<std::string_view> parts = {source.getText(), source.getName()};
  for (const Signature &signature : source.getSignatures())
    parts.push_back(signature.name);
  return computeDigest(parts);
}

Expected<std::unique_ptr<mlir::kernel::Interpreter>>
createInterpreter(const KernelSource &source, std::string_view kernel,
                  const CompileOptions &options) {
  Expected<KernelSource> selected = source.select(kernel);
  if (!selected)
    return selected.error();
  auto parsed = ParsedSource::parse(*selected);
  if (!parsed)
    return parsed.error();
  if (!options.dumpFolder.empty()) {
    StageDump dump(options.dumpFolder, (*parsed)->getModule(),
                   getDigest(*selected), "interp");
    Status status = dump.writeLast(
        "With the kernel's arrays added, this interprets it",
        "kernel-run " + StageDump::kInputFile.str() + " --device=interp");
    if (!status)
      return status.error();
  }

  mlir::kernel::FuncOp func = *(*parsed)->getKernels().begin();
  // Launches may overlap, so the context needs its locks. No thread starts.
  func.getContext()->enableMultithreading();
  return std::make_unique<mlir::kernel::Interpreter>(
      func, selected->getSignatures().front(), formatLocation,
      std::move(*parsed));
}

} // namespace kernelc
