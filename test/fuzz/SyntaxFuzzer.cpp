//===- SyntaxFuzzer.cpp - Fuzzes the dialect's parsers and verifiers ------===//

#include "Fuzzer.h"

#include "Compiler/Metadata.h"
#include "Compiler/ParsedSource.h"
#include "Compiler/Tools.h"

using namespace kernelc;
using namespace kernelc::fuzz;

static std::string print(ParsedSource &source, bool generic) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  source.getModule().print(
      stream,
      mlir::OpPrintingFlags().assumeVerified().printGenericOpForm(generic));
  return text;
}

/// The custom syntax writes some constants in place, and so moves them. This
/// gives each use a constant of its own, just before it.
static std::string printMeaning(ParsedSource &source) {
  llvm::SmallVector<mlir::arith::ConstantOp> constants;
  source.getModule().walk(
      [&](mlir::arith::ConstantOp constant) { constants.push_back(constant); });
  source.getModule().walk([](mlir::Operation *user) {
    for (mlir::OpOperand &use : user->getOpOperands())
      if (auto constant = use.get().getDefiningOp<mlir::arith::ConstantOp>())
        use.set(mlir::OpBuilder(user).clone(*constant)->getResult(0));
  });
  for (mlir::arith::ConstantOp constant : constants)
    constant.erase();
  return print(source, /*generic=*/true);
}

/// MLIR's printer renames a value such as `%0`, and with it the parameter.
static bool keepsItsName(const Parameter &parameter) {
  llvm::StringRef name = parameter.name;
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

static void checkPrinted(const std::string &text,
                         const std::optional<std::string> &meaning) {
  auto source = ParsedSource::parse(text, "printed.mlir");
  if (!source)
    return require(false, "printed IR parses", source.error().message);
  require(!meaning || printMeaning(**source) == meaning,
          "printed IR means the same", text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto source = ParsedSource::parse(decodeText(asText(data, size)), "in.mlir");
  if (!source) {
    require(!source.error().message.starts_with(
                "in.mlir: error: the compiler failed without"),
            "a refusal has a reason");
    return 0;
  }
  bool keepsNames = true;
  for (mlir::kernel::FuncOp kernel : (*source)->getKernels())
    keepsNames &= llvm::all_of(getSignature(kernel).parameters, keepsItsName);

  std::string stored = (*source)->print();
  std::string custom = print(**source, /*generic=*/false);
  std::string meaning = printMeaning(**source);
  // The next parse can then take over the context, which is slow to make.
  source->reset();
  checkPrinted(stored, meaning);
  checkPrinted(custom, keepsNames ? std::optional(meaning) : std::nullopt);
  return 0;
}
