//===- Options.cpp - The command line of kernel-run -----------------------===//
//
// llvm::cl cannot serve here: libLLVM registers a --threads of its own, and no
// option of it takes a list of words, as `--input a.npy b.npy` does.
//
//===----------------------------------------------------------------------===//

#include "Options.h"

#include <algorithm>
#include <array>
#include <charconv>

using namespace kernelc;

namespace {
struct Option {
  std::string_view name;
  /// Empty for a flag. One that ends in "..." takes one or more words.
  std::string_view value;
  std::string_view help;
  Status (*apply)(RunOptions &, const std::string &);
};
} // namespace

template <typename T>
static std::optional<T> parseNumber(const std::string &text) {
  T number{};
  const char *end = text.data() + text.size();
  std::from_chars_result result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end)
    return std::nullopt;
  return number;
}

static Error unexpected(const std::string &wanted, const std::string &text) {
  return {"expected " + wanted + ", but got '" + text + "'"};
}

template <auto Field>
static Status setFlag(RunOptions &options, const std::string &) {
  options.*Field = true;
  return {};
}

template <auto Field>
static Status setText(RunOptions &options, const std::string &text) {
  options.*Field = text;
  return {};
}

template <auto Field>
static Status append(RunOptions &options, const std::string &text) {
  (options.*Field).push_back(text);
  return {};
}

template <auto Field, int Max>
static Status setCount(RunOptions &options, const std::string &text) {
  options.*Field = parseNumber<int>(text).value_or(0);
  if (options.*Field < 1 || options.*Field > Max)
    return unexpected("a number from 1 to " + std::to_string(Max), text);
  return {};
}

template <auto Field>
static Status setIsa(RunOptions &options, const std::string &text) {
  Expected<CpuIsa> isa = parseCpuIsa(text);
  if (!isa)
    return isa.error();
  options.*Field = *isa;
  return {};
}

static Status setDevice(RunOptions &options, const std::string &text) {
  Expected<Device> device = parseDevice(text);
  if (!device)
    return device.error();
  options.device = *device;
  return {};
}

static Status setSeed(RunOptions &options, const std::string &text) {
  options.seed = parseNumber<uint64_t>(text);
  return options.seed ? Status() : unexpected("a number from 0 up", text);
}

static Status addSize(RunOptions &options, const std::string &text) {
  size_t equals = text.find('=');
  std::optional<int64_t> value = parseNumber<int64_t>(text.substr(equals + 1));
  if (equals == std::string::npos || !value)
    return unexpected("a name and a number, as in N=5", text);
  if (!options.sizes.emplace(text.substr(0, equals), *value).second)
    return Error{text.substr(0, equals) + " is given twice"};
  return {};
}

static Status setTolerance(RunOptions &options, const std::string &text) {
  options.tolerance = parseNumber<double>(text);
  if (options.tolerance >= 0.0 && options.tolerance < 1.0)
    return {};
  return unexpected("a number from 0 to below 1", text);
}

static constexpr int kMaxRepeat = 100'000'000;

static constexpr std::array kOptions = std::to_array<Option>({
    {"kernel", "NAME", "The kernel to run, if the file holds several",
     setText<&RunOptions::kernel>},
    {"device", "D", "cpu (default), interp, cuda, sim:sm_80, sim:sm_90a",
     setDevice},
    {"input", "A.npy ...", "The in and inout arrays, in order; .npz by name",
     append<&RunOptions::inputs>},
    {"output", "C.npy ...", "The out and inout arrays, in order; or one .npz",
     append<&RunOptions::outputs>},
    {"size", "NAME=N", "The value of a size that no input binds", addSize},
    {"threads", "N", "The number of threads (default: one for each CPU)",
     setCount<&RunOptions::threads, LaunchOptions::kMaxThreads>},
    {"repeat", "N", "Time N more launches and print their median",
     setCount<&RunOptions::repeat, kMaxRepeat>},
    {"check", "", "Compare the outputs with the interpreter's",
     setFlag<&RunOptions::check>},
    {"tune", "", "Use the fastest block sizes, found once and kept",
     setFlag<&RunOptions::tune>},
    {"tune-again", "", "The same, but find them anew",
     setFlag<&RunOptions::tuneAgain>},
    {"tolerance", "R", "The tolerance of --check and --tune for floats",
     setTolerance},
    {"trace", "T.json", "Write trace values and program spans for Perfetto",
     setText<&RunOptions::trace>},
    {"sim-stats", "", "Print the simulator's counters",
     setFlag<&RunOptions::stats>},
    {"sim-seed", "N", "The simulator's order of blocks and warps", setSeed},
    {"remarks", "", "Show the compiler's remarks",
     setFlag<&RunOptions::remarks>},
    {"cpu-isa", "LEVEL",
     "Use nothing above generic, avx2, avx512 or avx512bf16",
     setIsa<&RunOptions::cpuIsa>},
    {"cpu-vector-shape", "LEVEL", "For tests: use this level's vector width",
     setIsa<&RunOptions::cpuVectorShape>},
    {"version", "", "Show the version", setFlag<&RunOptions::version>},
    {"help", "", "Show this text", setFlag<&RunOptions::help>},
});

std::string kernelc::getRunHelp() {
  std::string help =
      "usage: kernel-run FILE [options]\n\n"
      "Runs a kernel on NumPy's files. FILE is IR or a module.\n\n";
  for (const Option &option : kOptions) {
    std::string line = "  --";
    line.append(option.name).append(" ").append(option.value);
    line.resize(28, ' ');
    help.append(line).append(option.help).append("\n");
  }
  return help;
}

static bool isOption(std::string_view word) { return word.starts_with("--"); }

/// Applies the option at the front of `words`, and drops the words it took.
static Status takeOption(std::span<const char *const> &words,
                         RunOptions &options) {
  auto take = [&] {
    std::string word = words.front();
    words = words.subspan(1);
    return word;
  };
  auto hasValue = [&] { return !words.empty() && !isOption(words.front()); };

  std::string word = take();
  std::string name = word.substr(0, word.find('='));
  const auto *option =
      std::ranges::find(kOptions, name.substr(2), &Option::name);
  if (option == kOptions.end())
    return Error{"unknown option '" + name + "'; --help lists the options"};

  std::string value;
  if (name != word)
    value = word.substr(name.size() + 1);
  else if (!option->value.empty() && hasValue())
    value = take();
  if (option->value.empty() && name != word)
    return Error{name + " takes no value"};
  if (!option->value.empty() && value.empty())
    return Error{name + " needs a value"};

  Status status = option->apply(options, value);
  // A mistaken option such as -o must not pass for a file. Until FILE has come,
  // a word that is no array file ends a list too.
  auto continuesList = [&](std::string_view next) {
    return !next.starts_with('-') &&
           (!options.file.empty() || next.ends_with(".npy") ||
            next.ends_with(".npz"));
  };
  while (status && option->value.ends_with("...") && hasValue() &&
         continuesList(words.front()))
    status = option->apply(options, take());
  return status ? status : Error{name + ": " + status.error().message};
}

Expected<RunOptions>
kernelc::parseRunOptions(std::span<const char *const> words) {
  RunOptions options;
  while (!words.empty()) {
    std::string word = words.front();
    if (isOption(word)) {
      if (Status status = takeOption(words, options); !status)
        return status.error();
      continue;
    }
    if (word == "-h")
      options.help = true;
    else if (options.file.empty() && !word.starts_with('-'))
      options.file = word;
    else
      return Error{"unexpected argument '" + word +
                   "'; --help shows the usage"};
    words = words.subspan(1);
  }

  if (options.help || options.version)
    return options;
  if (options.file.empty())
    return Error{"no FILE to run; --help shows the usage"};
  for (const std::string &path : options.outputs)
    if (path.ends_with(".npz") && options.outputs.size() > 1)
      return Error{"--output: " + path +
                   " would hold every output; name it alone, or name a .npy "
                   "file for each"};
  options.tune |= options.tuneAgain;
  if (options.tolerance && !options.check && !options.tune)
    return Error{"--tolerance needs --check or --tune"};
  if ((options.stats || options.seed) && !isSimulated(options.device))
    return Error{std::string(options.stats ? "--sim-stats" : "--sim-seed") +
                 " needs --device sim:sm_80 or sim:sm_90a"};
  return options;
}
