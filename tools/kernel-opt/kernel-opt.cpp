//===- kernel-opt.cpp - Runs passes on kernel IR --------------------------===//
//
// This is MLIR's driver with our own input and output. Upstream's would remove
// an existing output file when the input is invalid.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Registration.h"
#include "Compiler/Tools.h"
#include "Runtime/File.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>

using namespace kernelc;
using llvm::MemoryBuffer;

static Expected<std::unique_ptr<MemoryBuffer>> read(const std::string &path) {
  auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return Error{path + ": " + file.getError().message()};
  if (mlir::isBytecode(**file))
    return std::move(*file);

  std::string text = decodeText((*file)->getBuffer());
  llvm::StringRef name = (*file)->getBufferIdentifier();
  if (Status status = screenText(text, name); !status)
    return status.error();
  return MemoryBuffer::getMemBufferCopy(text, name);
}

static int fail(const Error &error) {
  llvm::errs() << formatError("kernel-opt", error) << "\n";
  return 1;
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::kernel::registerKernelDialects(registry);
  mlir::kernel::registerKernelPasses();
  registerVersionPrinter();
  auto [inputPath, outputPath] = mlir::registerAndParseCLIOptions(
      argc, argv, "Runs passes on kernel IR\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, inputPath, outputPath, registry));

  llvm::InitLLVM init(argc, argv);
  // A file that is too large is a failed write, not a crash.
  std::signal(SIGXFSZ, SIG_IGN);
  Expected<std::unique_ptr<MemoryBuffer>> input = read(inputPath);
  if (!input)
    return fail(input.error());
  std::string text;
  llvm::raw_string_ostream held(text);
  bool toFile = outputPath != "-";
  llvm::raw_ostream &stream =
      toFile ? static_cast<llvm::raw_ostream &>(held) : llvm::outs();
  if (failed(mlir::MlirOptMain(stream, std::move(*input), registry, config)))
    return 1;
  Status status = toFile ? writeFile(outputPath, text) : Status();
  return status ? 0 : fail(status.error());
}
