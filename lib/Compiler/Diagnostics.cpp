//===- Diagnostics.cpp - Diagnostics as text ------------------------------===//

#include "Diagnostics.h"

#include "Compiler/Tools.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LineIterator.h"

using namespace mlir;

namespace kernelc {

/// A longer line is generated text, and quoting it would bury the message.
static constexpr size_t kMaxQuotedLength = 400;

std::string formatLocation(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn());
}

std::string formatError(std::string_view tool, const Error &error) {
  if (StringRef(error.message).split('\n').first.contains(": error: "))
    return error.message;
  return std::string(tool) + ": error: " + error.message;
}

static StringRef getName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Note:
    return "note";
  case DiagnosticSeverity::Remark:
    return "remark";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Error:
    break;
  }
  return "error";
}

static const llvm::MemoryBuffer &getText(const llvm::SourceMgr &sources) {
  return *sources.getMemoryBuffer(sources.getMainFileID());
}

DiagnosticLog::DiagnosticLog(MLIRContext *context,
                             const llvm::SourceMgr &sources)
    : sources(sources),
      handler(context, [this](Diagnostic &diagnostic) { record(diagnostic); }) {
}

Error DiagnosticLog::getError() const {
  if (errors.empty())
    return {getText(sources).getBufferIdentifier().str() +
            ": error: the compiler failed without giving a reason"};
  return {llvm::join(errors, "\n")};
}

void DiagnosticLog::record(Diagnostic &diagnostic) {
  std::string text = format(diagnostic);
  for (const Diagnostic &note : diagnostic.getNotes())
    text += "\n" + format(note);
  bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
  (isError ? errors : remarks).push_back(std::move(text));
}

std::string DiagnosticLog::format(const Diagnostic &diagnostic) const {
  std::string place = formatLocation(diagnostic.getLocation());
  if (place.empty())
    place = getText(sources).getBufferIdentifier();
  return llvm::formatv("{0}: {1}: {2}{3}", place,
                       getName(diagnostic.getSeverity()), diagnostic.str(),
                       quoteSource(diagnostic.getLocation()));
}

/// The line of `location` and a caret under its column, each after a newline.
std::string DiagnosticLog::quoteSource(Location location) const {
  const llvm::MemoryBuffer &text = getText(sources);
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place || place.getFilename() != text.getBufferIdentifier() ||
      place.getColumn() == 0)
    return "";

  llvm::line_iterator line(text);
  while (!line.is_at_end() && line.line_number() < place.getLine())
    ++line;
  if (line.is_at_end() || line.line_number() != place.getLine() ||
      line->size() > kMaxQuotedLength)
    return "";

  std::string margin(line->take_front(place.getColumn() - 1));
  std::ranges::replace_if(margin, [](char c) { return c != '\t'; }, ' ');
  return "\n" + line->str() + "\n" + margin + "^";
}

} // namespace kernelc
