//===- ParsedSource.cpp - Kernel IR in a context of its own ---------------===//

#include "ParsedSource.h"

#include "Compiler/Tools.h"
#include "Dialect/Kernel/IR/Limits.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace kernelc {

ParsedSource::ParsedSource(std::string_view text, std::string_view name)
    : context(text.size()), diagnostics(context.get(), sources) {
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name),
                             llvm::SMLoc());
}

LogicalResult ParsedSource::parseKernels() {
  module = parseSourceFile<ModuleOp>(sources, ParserConfig(context.get()));
  if (!module)
    return failure();
  for (Operation &op : *module->getBody())
    if (!isa<kernel::FuncOp>(op))
      return op.emitError("expected only 'kernel.func' at the top level, but "
                          "found '")
             << op.getName() << "'";
  if (module->getBody()->empty())
    return emitError(UnknownLoc::get(context.get()),
                     "expected a 'kernel.func', but found none");
  return kernel::checkLimits(*module);
}

Expected<std::unique_ptr<ParsedSource>>
ParsedSource::parse(std::string_view text, std::string_view name) {
  if (Status status = screenText(text, name); !status)
    return status.error();
  std::unique_ptr<ParsedSource> source(new ParsedSource(text, name));
  if (failed(source->parseKernels()))
    return source->diagnostics.getError();
  return source;
}

Expected<std::unique_ptr<ParsedSource>>
ParsedSource::parse(const KernelSource &source) {
  auto parsed = parse(source.getText(), source.getName());
  if (!parsed)
    return parsed;
  for (auto func : llvm::make_early_inc_range((*parsed)->getKernels()))
    if (!std::ranges::count(source.getSignatures(), func.getSymName().str(),
                            &Signature::name))
      func.erase();
  return parsed;
}

std::string ParsedSource::print() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  // The generic form gives every block argument its location, and it outlasts
  // changes to the custom syntax.
  module->print(stream,
                OpPrintingFlags().enableDebugInfo().printGenericOpForm());
  return text;
}

} // namespace kernelc
