//===- Workload.cpp - One example, its arrays and its contenders ----------===//

#include "Workload.h"

#include "Blocks.h"
#include "Compiler/Variants.h"
#include "Runtime/File.h"
#include "Runtime/Npy.h"
#include "Tuning/Compare.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <random>

using namespace kernelc;
namespace fs = std::filesystem;

template <typename Body>
static Expected<double> measure(Body body) {
  auto start = std::chrono::steady_clock::now();
  if (auto result = body(); !result)
    return result.error();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

static Expected<std::unique_ptr<Executable>> build(const std::string &ir,
                                                   const std::string &name) {
  Expected<KernelSource> source = KernelSource::parse(ir, name);
  if (!source)
    return source.error();
  return source->createExecutable("");
}

Expected<Workload> Workload::prepare(const Problem &problem,
                                     const std::string &file,
                                     const Peers &peers) {
  Expected<std::string> ir = readFile(file);
  if (!ir)
    return ir.error();
  Expected<std::string> quarteredIr = quarterBlocks(*ir);
  if (!quarteredIr)
    return Error{file + ": " + quarteredIr.error().message};
  auto executable = build(*ir, file);
  if (!executable)
    return executable.error();

  Workload workload(problem.name, peers);
  workload.ir = *ir;
  workload.quarteredIr = *quarteredIr;
  workload.executable = std::move(*executable);

  std::error_code ignored;
  std::string directory = fs::temp_directory_path(ignored) / "kernelc-XXXXXX";
  if (!mkdtemp(directory.data()))
    return Error{"cannot create " + directory};
  Status status = workload.makeArrays(problem, directory);
  if (status)
    status = workload.checkContenders(problem, directory);
  fs::remove_all(directory, ignored);
  if (!status)
    return status.error();
  return workload;
}

Status Workload::makeArrays(const Problem &problem,
                            const std::string &directory) {
  auto add = [&](const Shape &shape) -> Status {
    Expected<Array> array = Array::zeros(DType::F32, shape);
    if (!array)
      return array.error();
    arguments.push_back(arrays.emplace_back(std::move(*array)).getView());
    return {};
  };

  std::mt19937 random(0); // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<float> normal;
  std::vector<std::string> request = {"load", name};
  for (const Shape &shape : problem.inputs) {
    if (Status status = add(shape); !status)
      return status;
    const ArrayView &input = arguments.back();
    std::generate_n(static_cast<float *>(input.data), input.getNumElements(),
                    [&] { return normal(random); });
    request.push_back(directory + "/" + std::to_string(arrays.size()) + ".npy");
    if (Status status = writeFile(request.back(), encodeNpy(input)); !status)
      return status;
  }
  if (Expected<std::string> reply = peers->ask(request); !reply)
    return reply.error();
  auto shapes = executable->getSignature().inferShapes(arguments);
  return shapes ? add(shapes->back()) : shapes.error();
}

Status Workload::checkContenders(const Problem &problem,
                                 const std::string &directory) {
  auto fetch = [&](const std::string &peer) -> Expected<Array> {
    std::string path = directory + "/result.npy";
    if (auto reply = peers->ask({"save", name, peer, path}); !reply)
      return reply.error();
    return loadNpy(path);
  };
  Expected<Array> reference = fetch("reference");
  if (!reference)
    return reference.error();
  auto check = [&](const std::string &who, const ArrayView &result) -> Status {
    Status status = result.shape == reference->getView().shape
                        ? compareArrays(result, reference->getView())
                        : Error{"it has shape " + formatShape(result.shape)};
    if (status)
      return {};
    return Error{name + " by " + who + " is wrong: " + status.error().message};
  };

  for (const std::string &peer : problem.peers) {
    Expected<Array> result = fetch(peer);
    if (Status status =
            result ? check(peer, result->getView()) : result.error();
        !status)
      return status;
  }

  auto checkLaunch = [&](const Executable &kernel, const std::string &who,
                         int threads) {
    std::ranges::fill(arrays.back().getBytes(), std::byte{0xff});
    Status status = kernel.launch(arguments, {.threads = threads});
    return status ? check(who, arguments.back()) : status;
  };
  auto quartered = build(quarteredIr, name + " with quartered blocks");
  if (!quartered)
    return quartered.error();
  Status status = checkLaunch(*executable, "kernelc", 0);
  if (status)
    status = checkLaunch(*executable, "kernelc on one thread", 1);
  if (status)
    status = checkLaunch(**quartered, "kernelc with quartered blocks", 0);
  return status;
}

Contender Workload::launch(int threads) const {
  return [this, threads] {
    return measure(
        [&] { return executable->launch(arguments, {.threads = threads}); });
  };
}

Contender Workload::runPeer(const std::string &peer) const {
  return [this, peer]() -> Expected<double> {
    Expected<std::string> seconds = peers->ask({"time", name, peer});
    if (!seconds)
      return seconds.error();
    return std::stod(*seconds);
  };
}

Contender Workload::compile(bool quartered) const {
  return [this, quartered] {
    return measure([&]() -> Expected<Variant> {
      Expected<CpuIsa> isa = getUsableCpuIsa();
      auto source = KernelSource::parse(quartered ? quarteredIr : ir, name);
      if (!isa || !source)
        return isa ? source.error() : isa.error();
      return compileVariant(
          *source, "",
          {.isa = *isa, .predicates = {LaunchPredicate::UnitStride}});
    });
  };
}
