//===- Tools.h - What the command-line tools share --------------*- C++ -*-===//

#ifndef KERNELC_COMPILER_TOOLS_H
#define KERNELC_COMPILER_TOOLS_H

#include "Runtime/Error.h"

#include <string_view>

namespace kernelc {

/// The line that `--version` prints.
std::string getVersionLine();

/// Makes the `--version` of `llvm::cl` print that line.
void registerVersionPrinter();

/// What a tool shows: a diagnostic as it is, so that editors find its location,
/// and any other error after "TOOL: error: ".
std::string formatError(std::string_view tool, const Error &error);

/// Turns UTF-8 or UTF-16 with a byte order mark, as Windows saves text, into
/// plain UTF-8. Other bytes stay as they are.
std::string decodeText(std::string_view bytes);

/// Rejects text that MLIR's parser would answer with noise or a crash. The
/// error is a diagnostic, in which `name` stands for the file.
Status screenText(std::string_view text, std::string_view name);

} // namespace kernelc

#endif // KERNELC_COMPILER_TOOLS_H
