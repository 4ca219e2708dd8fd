//===- LaunchRules.cpp - Launch rules as attributes -----------------------===//
//
// The conversion erases the kernel, so it leaves these on the module.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LaunchRules.h"

#include "Dialect/KernelGPU/Analysis/HostExtents.h"
#include "GridLowering.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

using kernelc::Extent;
namespace steps = kernelc::gpu_step;

constexpr StringLiteral kLaunchesAttr = "kernel_gpu.launches";

/// Each step of an extent is two numbers: the op and its operand.
static ArrayAttr encode(Builder &builder, ArrayRef<Extent> extents) {
  SmallVector<Attribute> lists;
  for (const Extent &extent : extents) {
    SmallVector<int64_t> numbers;
    for (Extent::Step step : extent.steps)
      numbers.append({static_cast<int64_t>(step.op), step.operand});
    lists.push_back(builder.getDenseI64ArrayAttr(numbers));
  }
  return builder.getArrayAttr(lists);
}

static std::vector<Extent> decode(ArrayAttr lists) {
  std::vector<Extent> extents;
  for (ArrayRef<int64_t> numbers : lists.getAsRange<DenseI64ArrayAttr>()) {
    extents.emplace_back();
    for (; !numbers.empty(); numbers = numbers.drop_front(2))
      extents.back().steps.push_back(
          {static_cast<Extent::Op>(numbers[0]), numbers[1]});
  }
  return extents;
}

static NamedAttrList describe(Builder &builder, TemporaryOp op) {
  SmallVector<Extent> shape;
  auto dynamic = op.getDynamicSizes().begin();
  for (int64_t extent : op.getType().getShape())
    shape.push_back(ShapedType::isStatic(extent) ? Extent::constant(extent)
                                                 : *getHostExtent(*dynamic++));
  NamedAttrList step;
  step.set("allocate", encode(builder, shape));
  step.set("element_bytes", builder.getI64IntegerAttr(getElementBytes(
                                op.getType().getElementType())));
  return step;
}

static NamedAttrList describe(Builder &builder, GridOp op,
                              const GridEntry &entry) {
  NamedAttrList step;
  step.set("run", builder.getStringAttr(entry.name));
  step.set("loops", builder.getBoolAttr(runsInLoop(op)));
  step.set("queued", builder.getBoolAttr(hasSchedule(op, kQueuedSchedule)));
  step.set("cluster", builder.getI64IntegerAttr(getClusterSize(op)));
  step.set("threads", builder.getI64IntegerAttr(countThreads(op)));
  SmallVector<Attribute> maps;
  for (auto [argument, rowDim, rows, rowBytes] : entry.tensorMaps)
    maps.push_back(
        builder.getDenseI64ArrayAttr({argument, rowDim, rows, rowBytes}));
  step.set("tensor_maps", builder.getArrayAttr(maps));
  step.set("shared", op->getAttr(kSharedAttr));
  step.set("workspace", op->getAttr(kWorkspaceAttr));
  SmallVector<Extent> extents;
  for (Value extent : op.getExtents())
    if (std::optional<Extent> known = getHostExtent(extent))
      extents.push_back(*known);
  if (extents.size() == op.getRank())
    step.set("extents", encode(builder, extents));
  return step;
}

void gpu::writeLaunchRules(Operation *kernel, ArrayRef<GridEntry> entries) {
  auto func = cast<FuncOp>(kernel);
  Builder builder(func);
  SmallVector<Attribute> described;
  DenseMap<Value, int64_t> temporaries;
  for (Operation &op : *func.getBody()) {
    NamedAttrList step;
    if (auto temporary = dyn_cast<TemporaryOp>(op)) {
      temporaries.try_emplace(temporary, temporaries.size());
      step = describe(builder, temporary);
    } else if (auto fetch = dyn_cast<FetchOp>(op)) {
      step.set("fetch",
               builder.getI64IntegerAttr(temporaries.at(fetch.getTemporary())));
    } else if (auto grid = dyn_cast<GridOp>(op)) {
      step = describe(builder, grid, entries.consume_front());
    }
    if (!step.empty())
      described.push_back(step.getDictionary(func.getContext()));
  }

  NamedAttrList rules;
  rules.set("steps", builder.getArrayAttr(described));
  if (Attribute aligned = func->getAttr(kAlignedAttr))
    rules.set("aligned", aligned);
  Operation *module = func->getParentOp();
  NamedAttrList launches;
  if (auto known = module->getAttrOfType<DictionaryAttr>(kLaunchesAttr))
    launches.append(known);
  launches.set(func.getSymNameAttr(), rules.getDictionary(func.getContext()));
  module->setAttr(kLaunchesAttr, launches.getDictionary(func.getContext()));
}

static kernelc::GpuStep readStep(DictionaryAttr step) {
  auto getNumber = [&](StringRef name) {
    return step.getAs<IntegerAttr>(name).getInt();
  };
  if (auto shape = step.getAs<ArrayAttr>("allocate"))
    return steps::Allocate{decode(shape), getNumber("element_bytes")};
  if (step.contains("fetch"))
    return steps::Fetch{getNumber("fetch")};
  steps::RunGrid run{.entry = step.getAs<StringAttr>("run").str(),
                     .loops = step.getAs<BoolAttr>("loops").getValue(),
                     .threads = getNumber("threads"),
                     .sharedBytes = getNumber("shared"),
                     .workspaceBytes = getNumber("workspace"),
                     .queued = step.getAs<BoolAttr>("queued").getValue(),
                     .clusterSize = getNumber("cluster")};
  for (auto map :
       step.getAs<ArrayAttr>("tensor_maps").getAsRange<DenseI64ArrayAttr>())
    run.tensorMaps.push_back({map[0], map[1], map[2], map[3]});
  if (auto extents = step.getAs<ArrayAttr>("extents"))
    run.extents = decode(extents);
  return run;
}

void gpu::readLaunchRules(ModuleOp module, StringRef kernel,
                          kernelc::GpuVariant &variant) {
  auto rules = module->getAttrOfType<DictionaryAttr>(kLaunchesAttr)
                   .getAs<DictionaryAttr>(kernel);
  if (auto aligned = rules.getAs<DenseI64ArrayAttr>("aligned"))
    variant.alignedArguments = aligned.asArrayRef().vec();
  for (auto step : rules.getAs<ArrayAttr>("steps").getAsRange<DictionaryAttr>())
    variant.steps.push_back(readStep(step));
}
