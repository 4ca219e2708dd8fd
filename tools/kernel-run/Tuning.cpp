//===- Tuning.cpp - Tuning a kernel that is text --------------------------===//
//
// Block sizes are literals in the IR, so a candidate is the text with other
// numbers. A comment names them, which leaves the file valid for every tool.
// A number that is no block size changes too, and other inputs may show that,
// so only a run that asks for it takes a winner.
//
//===----------------------------------------------------------------------===//

#include "Tuning.h"

#include "Compiler/CacheNotes.h"
#include "Runtime/ModuleContents.h"
#include "Tuning/Tuner.h"

#include "llvm/ADT/StringExtras.h"

using namespace kernelc;
using namespace kernelc::tuning;
using llvm::StringRef;

static constexpr StringRef kMarker = "// blocks:";

/// The length of the comment, string, name or number at the start of `ir`, or
/// else 1. The `x` of `8x256xf32` stands alone.
static size_t measureToken(StringRef ir, bool followsExtent) {
  if (ir.starts_with("//"))
    return ir.find('\n');
  if (ir.starts_with("\"")) {
    size_t end = 1;
    while (end < ir.size() && ir[end] != '"')
      end += ir[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (followsExtent && ir.starts_with("x"))
    return 1;
  if (llvm::isDigit(ir.front()) && !ir.starts_with("0x")) {
    size_t end = ir.find_if_not(llvm::isDigit);
    return ir.substr(end).starts_with(".")
               ? ir.find_first_not_of("0123456789eE+-", end + 1)
               : end;
  }
  if (!llvm::isAlnum(ir.front()) && !StringRef("_%#@^!").contains(ir.front()))
    return 1;
  return ir.find_if_not(
      [](char c) { return llvm::isAlnum(c) || StringRef("_.$").contains(c); },
      1);
}

static std::vector<StringRef> splitTokens(StringRef ir) {
  std::vector<StringRef> tokens;
  for (bool followsExtent = false; !ir.empty();) {
    StringRef token = ir.take_front(measureToken(ir, followsExtent));
    followsExtent = llvm::isDigit(token.front()) || token == "?";
    tokens.push_back(token);
    ir = ir.drop_front(token.size());
  }
  return tokens;
}

/// `word` is "128", or "128:64,96".
static Expected<Knob> parseKnob(StringRef word) {
  auto [usual, others] = word.split(':');
  llvm::SmallVector<StringRef> listed = {usual};
  if (word.contains(':'))
    others.split(listed, ',');
  std::vector<int64_t> values;
  for (StringRef text : listed) {
    uint32_t value = 0;
    if (text.getAsInteger(10, value) || value == 0)
      return Error{"expected a positive number, or one with its alternatives "
                   "as in 128:64,96, but got '" +
                   word.str() + "'"};
    if (!llvm::is_contained(values, value))
      values.push_back(value);
  }
  if (!word.contains(':'))
    values = scaleBlock(values.front(), 2, 1);
  Knob knob{std::to_string(values.front())};
  for (int64_t value : values)
    knob.values.push_back(std::to_string(value));
  return knob;
}

static Expected<std::vector<Knob>> parseKnobs(StringRef ir,
                                              std::span<const StringRef> tokens,
                                              const std::string &file) {
  auto line = std::ranges::find_if(
      tokens, [](StringRef token) { return token.starts_with(kMarker); });
  if (line == tokens.end())
    return Error{file + ": --tune needs IR with a line such as '// blocks: 64 "
                        "128', which lists the numbers to vary"};
  StringRef before = ir.take_front(line->data() - ir.data());
  auto refuse = [&](const std::string &message) {
    return Error{file + ":" + std::to_string(before.count('\n') + 1) +
                 ": error: " + message};
  };

  llvm::SmallVector<StringRef> words;
  llvm::SplitString(line->drop_front(kMarker.size()), words);
  if (words.empty())
    return refuse("the line lists no number");
  std::vector<Knob> knobs;
  for (StringRef word : words) {
    Expected<Knob> knob = parseKnob(word);
    if (!knob)
      return refuse(knob.error().message);
    if (std::ranges::count(knobs, knob->name, &Knob::name))
      return refuse(knob->name + " is listed twice");
    if (!llvm::is_contained(tokens, knob->name))
      return refuse("the IR has no number " + knob->name);
    knobs.push_back(std::move(*knob));
  }
  return knobs;
}

static std::string substitute(std::span<const StringRef> tokens,
                              std::span<const Knob> knobs,
                              const Choice &choice) {
  std::string ir;
  for (StringRef token : tokens) {
    for (size_t i = 0; i < knobs.size(); ++i) {
      if (token == knobs[i].name) {
        token = knobs[i].values[choice[i]];
        break;
      }
    }
    ir += token;
  }
  return ir;
}

/// Only a trial shows that a candidate is right, so a winner serves exactly the
/// shapes that it was tried on.
static std::string identify(const std::string &ir, const Signature &signature,
                            std::span<const ArrayView> arrays,
                            const RunOptions &options) {
  std::string identity = signature.name;
  for (const ArrayView &array : arrays)
    identity += formatShape(array.shape) + formatShape(array.strides);
  for (std::optional<CpuIsa> isa : {options.cpuIsa, options.cpuVectorShape})
    identity.append(" ").append(isa ? getName(*isa) : "");
  return hashNote(identity + "\n" + ir);
}

Expected<std::string> kernelc::findTunedText(const std::string &ir,
                                             const Signature &signature,
                                             std::span<const ArrayView> arrays,
                                             const RunOptions &options,
                                             const CompileFn &compile) {
  Expected<Options> settings = Options::fromEnvironment();
  if (!settings)
    return settings.error();
  settings->tolerance = options.tolerance;
  settings->mode = options.tuneAgain ? Mode::Again : Mode::Missing;

  std::vector<StringRef> tokens =
      splitTokens(ModuleContents::isModuleFile(ir) ? StringRef() : ir);
  Expected<std::vector<Knob>> knobs = parseKnobs(ir, tokens, options.file);
  if (!knobs)
    return knobs.error();

  auto build =
      [&](const Choice &choice) -> Expected<std::shared_ptr<const Executable>> {
    auto executable = compile(substitute(tokens, *knobs, choice));
    if (!executable)
      return executable.error();
    return std::move(*executable);
  };
  Problem problem{"@" + signature.name,
                  identify(ir, signature, arrays, options),
                  options.device,
                  std::nullopt,
                  *knobs,
                  launchOnCopies(build, arrays, options.device,
                                 {.threads = options.threads})};
  Expected<std::optional<Choice>> winner = findWinner(problem, *settings);
  if (!winner)
    return winner.error();
  Choice choice = winner->value_or(Choice(knobs->size()));
  std::fprintf(stderr, "%s: using the blocks %s\n", options.file.c_str(),
               problem.describe(choice).c_str());
  return substitute(tokens, *knobs, choice);
}
