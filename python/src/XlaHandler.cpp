//===- XlaHandler.cpp - Kernels as custom calls of XLA --------------------===//
//
// A custom call carries its kernel's IR and device, not a key into this
// process. So a program that XLA caches, or that is serialised, means the same
// kernel wherever it is loaded. A call of the library carries the name and
// options of its op in the same way.
//
//===----------------------------------------------------------------------===//

#include "XlaHandler.h"

#include "Errors.h"
#include "Handles.h"
#include "Ops.h"
#include "Reports.h"
#include "Runtime/ThreadPool.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <latch>
#include <mutex>
#include <nanobind/stl/string.h>
#include <sstream>
#include <xla/ffi/api/ffi.h>

namespace nb = nanobind;
namespace ffi = xla::ffi;
using namespace kernelc;
using namespace kernelc::python;

namespace {

using SharedExecutable = std::shared_ptr<const Executable>;

/// Finds the kernels that something still holds, and compiles the rest.
class LiveKernels {
public:
  /// Never destroyed: XLA may still compile while the process exits.
  static LiveKernels &get() {
    static auto *kernels = new LiveKernels;
    return *kernels;
  }

  Expected<SharedExecutable> findOrCompile(std::string_view ir,
                                           std::string_view device);

  /// For the device `cuda`. The kernel then stays for as long as the process.
  Expected<const Executable *> findOrCompileForGood(std::string_view ir);

  /// Set before XLA learns of the handler.
  CompilerHandle compiler;
  /// Whether XLA has ever loaded a program that holds a kernel.
  std::atomic<bool> used = false;

private:
  std::mutex mutex;
  /// By device and IR.
  std::map<std::pair<std::string, std::string>, std::weak_ptr<const Executable>>
      executables;
  /// By IR.
  std::map<std::string, SharedExecutable, std::less<>> keptForGood;
};

/// One custom call of a program that XLA has loaded.
struct CallSite {
  static inline ffi::TypeId id = {};

  SharedExecutable executable;
  /// The parameter that each result is.
  std::vector<int64_t> resultParameters;
};

/// Runs grids on XLA's threads. A second pool would compete with those, and
/// would make the launches of several devices take turns.
class XlaThreadPool final : public ThreadPool {
public:
  explicit XlaThreadPool(ffi::ThreadPool &pool)
      : pool(pool), size(static_cast<int>(pool.num_threads())) {}

  /// False if the program runs without a pool.
  bool exists() const { return size > 0; }

  int getNumThreads() const override {
    // XLA has a thread for each device, however few the cores.
    return std::min(size, LaunchOptions().getNumThreads());
  }

  void run(int count, const std::function<void(int)> &task) override;

private:
  ffi::ThreadPool &pool;
  int size;
};

} // namespace

Expected<SharedExecutable> LiveKernels::findOrCompile(std::string_view ir,
                                                      std::string_view device) {
  used = true;
  std::pair<std::string, std::string> key(device, ir);
  {
    std::lock_guard lock(mutex);
    std::erase_if(executables,
                  [](const auto &entry) { return entry.second.expired(); });
    if (auto found = executables.find(key); found != executables.end())
      if (SharedExecutable executable = found->second.lock())
        return executable;
  }
  Expected<ExecutableHandle> handle = compiler.compile(ir, device, logRemark);
  if (!handle)
    return handle.error();
  logRemarks(*handle);
  std::lock_guard lock(mutex);
  executables[std::move(key)] = handle->executable;
  return handle->executable;
}

Expected<const Executable *>
LiveKernels::findOrCompileForGood(std::string_view ir) {
  std::unique_lock lock(mutex);
  if (auto found = keptForGood.find(ir); found != keptForGood.end())
    return found->second.get();
  lock.unlock();
  Expected<SharedExecutable> executable = findOrCompile(ir, "cuda");
  if (!executable)
    return executable.error();
  lock.lock();
  return keptForGood.emplace(ir, *executable).first->second.get();
}

void XlaThreadPool::run(int count, const std::function<void(int)> &task) {
  struct Progress {
    explicit Progress(int count) : finished(count) {}
    std::atomic<int> next = 0;
    std::latch finished;
  };
  // The caller takes every task that no other thread has begun, so it never
  // waits for a busy pool. A thread that comes late touches only `progress`.
  auto progress = std::make_shared<Progress>(count);
  auto work = [progress, count, task = &task] {
    for (int i = progress->next++; i < count; i = progress->next++) {
      (*task)(i);
      progress->finished.count_down();
    }
  };
  for (int i = 1; i < count; ++i)
    pool.Schedule(decltype(work)(work));
  work();
  progress->finished.wait();
}

static std::optional<DType> fromXla(ffi::DataType type) {
  using enum ffi::DataType;
  static constexpr std::pair<ffi::DataType, DType> kTypes[] = {
      {PRED, DType::Bool}, {S8, DType::I8},     {S16, DType::I16},
      {S32, DType::I32},   {S64, DType::I64},   {U8, DType::U8},
      {U16, DType::U16},   {U32, DType::U32},   {U64, DType::U64},
      {F16, DType::F16},   {BF16, DType::BF16}, {F32, DType::F32},
      {F64, DType::F64}};
  for (auto [theirs, ours] : kTypes)
    if (theirs == type)
      return ours;
  return std::nullopt;
}

static Expected<ArrayView> getView(const ffi::AnyBuffer &buffer) {
  std::optional<DType> type = fromXla(buffer.element_type());
  if (!type)
    return Error{"a kernel cannot take an array of XLA's type number " +
                 std::to_string(static_cast<int>(buffer.element_type()))};
  ffi::AnyBuffer::Dimensions shape = buffer.dimensions();
  return ArrayView::rowMajor(buffer.untyped_data(), *type,
                             {shape.begin(), shape.end()});
}

/// Whether the operands are the inputs, and each output is exactly one result.
/// Otherwise the kernel might write to an array that XLA takes for constant.
static bool matches(const Signature &signature, size_t operands,
                    std::span<const int64_t> resultParameters) {
  size_t outputs = 0;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const Parameter &parameter = signature.parameters[i];
    if (parameter.isInput() != (i < operands) ||
        std::ranges::count(resultParameters, static_cast<int64_t>(i)) !=
            (parameter.isOutput() ? 1 : 0))
      return false;
    outputs += parameter.isOutput();
  }
  return operands <= signature.parameters.size() &&
         outputs == resultParameters.size();
}

static Expected<std::vector<ArrayView>>
getArguments(const Signature &signature,
             std::span<const int64_t> resultParameters,
             ffi::RemainingArgs operands, ffi::RemainingRets results) {
  if (results.size() != resultParameters.size() ||
      !matches(signature, operands.size(), resultParameters))
    return Error{"the operands and results of the custom call do not match "
                 "the parameters of kernel @" +
                 signature.name};

  std::vector<ArrayView> arguments(signature.parameters.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    Expected<ArrayView> view = getView(*operands.get<ffi::AnyBuffer>(i));
    if (!view)
      return view.error();
    arguments[i] = std::move(*view);
  }
  // An aliased result takes the place of its operand, whose buffer it is.
  for (size_t i = 0; i < results.size(); ++i) {
    Expected<ArrayView> view = getView(**results.get<ffi::AnyBuffer>(i));
    if (!view)
      return view.error();
    arguments[resultParameters[i]] = std::move(*view);
  }
  return arguments;
}

static ffi::Error toXla(const Error &error) {
  return {ffi::ErrorCode::kInvalidArgument, error.message};
}

/// XLA is built without exceptions.
template <typename Body>
static auto catchExceptions(Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception &exception) {
    ffi::Error error = ffi::Error::Internal(exception.what());
    if constexpr (std::is_same_v<decltype(body()), ffi::Error>)
      return error;
    else
      return ffi::Unexpected(error);
  }
}

using CallSiteOrError = ffi::ErrorOr<std::unique_ptr<CallSite>>;

static CallSiteOrError instantiate(std::string_view ir, std::string_view device,
                                   ffi::Span<const int64_t> resultParameters) {
  return catchExceptions([&]() -> CallSiteOrError {
    Expected<SharedExecutable> executable =
        LiveKernels::get().findOrCompile(ir, device);
    if (!executable)
      return ffi::Unexpected(toXla(executable.error()));
    return std::make_unique<CallSite>(
        std::move(*executable),
        std::vector(resultParameters.begin(), resultParameters.end()));
  });
}

static ffi::Error execute(const CallSite *site, ffi::ThreadPool pool,
                          ffi::RemainingArgs operands,
                          ffi::RemainingRets results) {
  return catchExceptions([&]() -> ffi::Error {
    Expected<std::vector<ArrayView>> arguments =
        getArguments(site->executable->getSignature(), site->resultParameters,
                     operands, results);
    if (!arguments)
      return toXla(arguments.error());
    XlaThreadPool threads(pool);
    Status status =
        launchAndReport(*site->executable, *arguments,
                        {.threadPool = threads.exists() ? &threads : nullptr});
    return status ? ffi::Error::Success() : toXla(status.error());
  });
}

/// JAX's CUDA plugin has an XLA of its own, which knows none of our types. So
/// here a call has no state, and its first launch compiles the kernel.
static ffi::Error executeOnCuda(std::string_view ir, std::string_view device,
                                ffi::Span<const int64_t> resultParameters,
                                void *stream, int32_t gpu,
                                ffi::RemainingArgs operands,
                                ffi::RemainingRets results) {
  return catchExceptions([&]() -> ffi::Error {
    if (device != "cuda")
      return toXla({"the device " + std::string(device) +
                    " cannot run on JAX's cuda platform"});
    Expected<const Executable *> executable =
        LiveKernels::get().findOrCompileForGood(ir);
    if (!executable)
      return toXla(executable.error());
    Expected<std::vector<ArrayView>> arguments = getArguments(
        (*executable)->getSignature(),
        {resultParameters.begin(), resultParameters.end()}, operands, results);
    if (!arguments)
      return toXla(arguments.error());
    for (ArrayView &argument : *arguments)
      argument.gpu = gpu;
    Status status =
        launchAndReport(**executable, *arguments, {.stream = stream});
    return status ? ffi::Error::Success() : toXla(status.error());
  });
}

/// Set before XLA learns of the handlers that use it.
static LibraryHandle library;

template <typename Stored, typename T = Stored>
static std::optional<ops::Option> getOption(const ffi::Dictionary &options,
                                            const char *name) {
  ffi::ErrorOr<Stored> value = options.get<Stored>(name);
  if (!value.has_value())
    return std::nullopt;
  if constexpr (std::is_arithmetic_v<T>)
    return *value;
  else
    return T(value->begin(), value->end());
}

static std::optional<ops::Option> getOption(const ffi::Dictionary &options,
                                            const ops::OptionSpec &spec) {
  using enum ops::OptionSpec::Kind;
  if (spec.kind == Integer)
    return getOption<int64_t>(options, spec.name);
  if (spec.kind == Real)
    return getOption<double>(options, spec.name);
  auto text = getOption<std::string_view, std::string>(options, spec.name);
  if (!text || spec.kind == Text)
    return text;
  std::istringstream stream(*std::get_if<std::string>(&*text));
  return std::vector<int64_t>(std::istream_iterator<int64_t>(stream), {});
}

namespace {
/// One execution of a custom call of the library.
struct OpCall {
  Status run(std::optional<int> gpu, LaunchOptions launch) const;

  std::string_view name;
  /// Empty for that of the arrays.
  std::string_view device;
  /// For each input of the op, whether an operand stands for it.
  ffi::Span<const int64_t> present;
  ffi::Dictionary options;
  ffi::RemainingArgs operands;
  ffi::RemainingRets results;
};
} // namespace

Status OpCall::run(std::optional<int> gpu, LaunchOptions launch) const {
  LiveKernels::get().used = true;
  auto mismatch = [&] {
    return Error{"the custom call does not match the op " + std::string(name) +
                 " of this version of kernelc"};
  };
  const ops::Op *op = library.findOp(name);
  // XLA takes operands for constant.
  if (!op || std::ranges::any_of(op->inputs, &ops::InputSpec::isWritten) ||
      present.size() - std::ranges::count(present, 0) != operands.size())
    return mismatch();

  ops::Arguments arguments;
  for (const ops::OptionSpec &spec : op->options) {
    std::optional<ops::Option> option = getOption(options, spec);
    if (!option)
      return mismatch();
    arguments.options.push_back(std::move(*option));
  }
  std::vector<ArrayView> views;
  for (size_t i = 0, count = operands.size(); i < count + results.size(); ++i) {
    Expected<ArrayView> view =
        getView(i < count ? *operands.get<ffi::AnyBuffer>(i)
                          : **results.get<ffi::AnyBuffer>(i - count));
    if (!view)
      return view.error();
    views.emplace_back(std::move(*view)).gpu = gpu;
  }
  auto next = views.begin();
  for (int64_t isPresent : present)
    arguments.inputs.push_back(isPresent ? std::optional(std::move(*next++))
                                         : std::nullopt);

  ops::Context context{.launch = std::move(launch)};
  if (!device.empty()) {
    Expected<Device> parsed = parseDevice(device);
    if (!parsed)
      return parsed.error();
    context.device = *parsed;
  }
  if (gpu && context.device && context.device != Device::Cuda)
    return Error{std::string(name) +
                 ": argument 'device' must be cuda for arrays on JAX's cuda "
                 "platform, but is " +
                 std::string(device)};
  return library.run(*op, arguments, {next, views.end()}, context,
                     launchAndReport);
}

static ffi::Error executeOp(std::string_view name, std::string_view device,
                            ffi::Span<const int64_t> present,
                            ffi::Dictionary options,
                            ffi::RemainingArgs operands,
                            ffi::RemainingRets results, ffi::ThreadPool pool) {
  return catchExceptions([&]() -> ffi::Error {
    XlaThreadPool threads(pool);
    Status status =
        OpCall{name, device, present, options, operands, results}.run(
            {}, {.threadPool = threads.exists() ? &threads : nullptr});
    return status ? ffi::Error::Success() : toXla(status.error());
  });
}

static ffi::Error
executeOpOnCuda(std::string_view name, std::string_view device,
                ffi::Span<const int64_t> present, ffi::Dictionary options,
                ffi::RemainingArgs operands, ffi::RemainingRets results,
                void *stream, int32_t gpu) {
  return catchExceptions([&]() -> ffi::Error {
    Status status =
        OpCall{name, device, present, options, operands, results}.run(
            gpu, {.stream = stream});
    return status ? ffi::Error::Success() : toXla(status.error());
  });
}

static auto bindOpCall() {
  return ffi::Ffi::Bind()
      .Attr<std::string_view>("op")
      .Attr<std::string_view>("device")
      .Attr<ffi::Span<const int64_t>>("present")
      .Attr<ffi::Dictionary>("options")
      .RemainingArgs()
      .RemainingRets();
}

XLA_FFI_DEFINE_HANDLER(kExecuteOp, executeOp,
                       bindOpCall().Ctx<ffi::ThreadPool>());
XLA_FFI_DEFINE_HANDLER(
    kExecuteOpOnCuda, executeOpOnCuda,
    bindOpCall().Ctx<ffi::PlatformStream<void *>>().Ctx<ffi::DeviceOrdinal>());
XLA_FFI_DEFINE_HANDLER(kInstantiate, instantiate,
                       ffi::Ffi::BindInstantiate()
                           .Attr<std::string_view>("ir")
                           .Attr<std::string_view>("device")
                           .Attr<ffi::Span<const int64_t>>("results"));
XLA_FFI_DEFINE_HANDLER(kExecute, execute,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::State<CallSite>>()
                           .Ctx<ffi::ThreadPool>()
                           .RemainingArgs()
                           .RemainingRets());
XLA_FFI_DEFINE_HANDLER(kExecuteOnCuda, executeOnCuda,
                       ffi::Ffi::Bind()
                           .Attr<std::string_view>("ir")
                           .Attr<std::string_view>("device")
                           .Attr<ffi::Span<const int64_t>>("results")
                           .Ctx<ffi::PlatformStream<void *>>()
                           .Ctx<ffi::DeviceOrdinal>()
                           .RemainingArgs()
                           .RemainingRets());

void python::bindXlaHandler(nb::module_ &runtime) {
  runtime.def("get_xla_state_type", [] {
    static constexpr XLA_FFI_TypeInfo kInfo = ffi::MakeTypeInfo<CallSite>();
    nb::dict type;
    type["type_id"] = nb::capsule(&CallSite::id);
    type["type_info"] = nb::capsule(&kInfo);
    return type;
  });
  runtime.def("get_xla_handlers", [](CompilerHandle compiler) {
    LiveKernels::get().compiler = compiler;
    nb::dict handlers;
    handlers["instantiate"] =
        nb::capsule(reinterpret_cast<void *>(kInstantiate));
    handlers["execute"] = nb::capsule(reinterpret_cast<void *>(kExecute));
    return handlers;
  });
  runtime.def("get_xla_cuda_handler", [] {
    return nb::capsule(reinterpret_cast<void *>(kExecuteOnCuda));
  });
  runtime.def("get_xla_op_handlers", [](LibraryHandle handle) {
    library = handle;
    nb::dict handlers;
    handlers["cpu"] = nb::capsule(reinterpret_cast<void *>(kExecuteOp));
    handlers["CUDA"] = nb::capsule(reinterpret_cast<void *>(kExecuteOpOnCuda));
    return handlers;
  });
  runtime.def("is_used_by_xla", [] { return LiveKernels::get().used.load(); });
}
