//===- Machine.cpp - The state of one interpreted launch ------------------===//

#include "Semantics.h"

#include "Runtime/Stop.h"

namespace mlir::kernel::interp {

//===----------------------------------------------------------------------===//
// Decoding and running
//===----------------------------------------------------------------------===//

Machine::Machine(FuncOp kernel, const kernelc::CheckedLaunch &launch,
                 LocationFormatter formatLocation)
    : launch(launch), locationFormatter(formatLocation), running(kernel) {
  kernel->walk([&](Block *block) {
    for (Value argument : block->getArguments())
      addSlot(argument);
    for (Operation &op : *block)
      for (Value result : op.getResults())
        addSlot(result);
  });
  // Steps point at slots, so they come once no slot can move.
  kernel->walk([&](Block *block) {
    std::vector<Step> &steps = blocks[block];
    for (Operation &op : *block)
      decode(&op, steps);
  });
}

void Machine::addSlot(Value value) {
  if (isa<RefType>(value.getType()))
    refs[value].value = value;
  else
    tiles.try_emplace(value);
}

template <typename... Ops>
static auto findHandler(Operation *op) {
  LogicalResult (*handler)(Machine &, Operation *) = nullptr;
  ((isa<Ops>(op) && (handler =
                         [](Machine &machine, Operation *matched) {
                           return execute(machine, cast<Ops>(matched));
                         })) ||
   ...);
  return handler;
}

static LogicalResult rejectOp(Machine &machine, Operation *op) {
  return machine.fail(op, "unsupported op",
                      "the interpreter cannot run " +
                          op->getName().getStringRef());
}

void Machine::decode(Operation *op, std::vector<Step> &steps) {
  if (Handler handler =
          findHandler<DotOp, ReduceOp, ScanOp, ArgMaxOp, ArgMinOp, MapOp,
                      scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp,
                      NumWorkersOp, PlanarSnakeOp, NdLoopOp, PrintOp, AssertOp,
                      TraceValueOp, MaskChunkedCausalOp, MaskClassifyOp,
                      MaskForEachOp, MaskApplyOp, TemporaryOp, ScratchOp, DimOp,
                      ViewOp, LoadOp, StoreOp, AtomicOp, AtomicCasOp, CopyOp,
                      arith::ConstantOp, ub::PoisonOp, IotaOp, BroadcastOp,
                      ReshapeOp, TransposeOp, SliceOp, UpdateSliceOp,
                      ConcatenateOp, GatherOp, SizeOp, GridOp>(op))
    return steps.push_back({op, handler});
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      (op->getNumResults() == 1 &&
       isa<SpecType, MaskType, PlanType>(op->getResult(0).getType())))
    return;

  if (op->getNumResults() == 0)
    return steps.push_back({op, rejectOp});
  for (OpResult result : op->getResults()) {
    Step step{.op = op, .elementwise = getElementwise(result)};
    if (!step.elementwise)
      return steps.push_back({op, rejectOp});
    for (Value operand : op->getOperands())
      step.operands.push_back(&getTile(operand));
    step.result = &getTile(result);
    steps.push_back(std::move(step));
  }
}

LogicalResult Machine::run(Block &block) {
  // The launch words the error of a stop.
  const std::atomic<bool> &stop = kernelc::StopScope::getFlag();
  Operation *parent = running;
  for (const Step &step : blocks.find(&block)->second) {
    if (stop)
      return failure();
    running = step.op;
    if (!step.handler)
      step.elementwise(step.operands, *step.result);
    else if (failed(step.handler(*this, step.op)))
      return failure();
  }
  running = parent;
  return failure(stop);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

int64_t Machine::getInteger(Value value, Origin &origin) {
  Element element = getTile(value).get(0);
  origin = origin | element.origin;
  return ElementType(value.getType()).toSigned(element.word);
}

FailureOr<int64_t> Machine::getWrittenInteger(Operation *user, Value value,
                                              StringRef role) {
  Origin origin;
  int64_t integer = getInteger(value, origin);
  if (failed(requireWritten(user, origin, role)))
    return failure();
  return integer;
}

void Machine::setInteger(Value value, int64_t integer, Origin origin) {
  getTile(value).fill(1, {ElementType(value.getType()).wrap(integer), origin});
}

void Machine::assign(ValueRange targets, ValueRange sources) {
  spareTiles.resize(std::max(spareTiles.size(), sources.size()));
  for (auto [spare, source] : llvm::zip(spareTiles, sources))
    spare = getTile(source);
  for (auto [spare, target] : llvm::zip(spareTiles, targets))
    std::swap(spare, getTile(target));
}

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

std::string formatIndex(ArrayRef<int64_t> index) {
  return kernelc::formatShape({index.data(), index.size()});
}

static std::string formatPlace(const Timeline::Place &place) {
  if (!place.point)
    return "outside any grid";
  std::string text = "at grid point " + kernelc::formatGridPoint(*place.point);
  if (place.element)
    text += " in map element " + formatIndex(*place.element);
  return text;
}

Value getAccessedRef(Operation *op, AccessKind kind) {
  if (auto copy = dyn_cast<CopyOp>(op))
    return kind == AccessKind::Read ? copy.getSource() : copy.getTarget();
  return cast<AccessOpInterface>(op).getRef();
}

LogicalResult Machine::fail(Operation *op, const Timeline::Place &place,
                            StringRef fault, const Twine &detail) {
  std::string location = formatLocation(op);
  error = (location + (location.empty() ? "" : ": ") + fault + " " +
           formatPlace(place) + ": " + detail)
              .str();
  return failure();
}

LogicalResult Machine::fail(Operation *op, StringRef fault,
                            const Twine &detail) {
  return fail(op, timeline.getPresentPlace(), fault, detail);
}

LogicalResult Machine::fail(SiteId site, StringRef fault, const Twine &detail) {
  return fail(timeline.getOp(site), timeline.getPlace(site), fault, detail);
}

LogicalResult Machine::requireWritten(Operation *user, Origin origin,
                                      StringRef role) {
  if (!origin)
    return success();
  return fail(user, "use of unwritten memory",
              role + " of " + user->getName().getStringRef() +
                  " is unspecified, because " + describe(origin));
}

LogicalResult Machine::flushReports() {
  kernelc::Status status = launch.reports.flush();
  if (!status)
    error = status.error().message;
  return success(static_cast<bool>(status));
}

LogicalResult Machine::failOutOfMemory() {
  return fail(running, "out of memory",
              running->getName().getStringRef() +
                  " needs more than the interpreter can allocate");
}

std::string Machine::describe(Operation *op) const {
  std::string location = formatLocation(op);
  return op->getName().getStringRef().str() + (location.empty() ? "" : " at ") +
         location;
}

std::string Machine::describe(SiteId site) const {
  return describe(timeline.getOp(site)) + " " +
         formatPlace(timeline.getPlace(site));
}

std::string Machine::describe(Origin origin) const {
  Operation *op = timeline.getOp(origin.site);
  std::string text = describe(SiteId{origin.site});
  if (isa<ub::PoisonOp>(op))
    return text + " gave an unwritten value";
  if (origin.maskedOff)
    return text + " was masked off and has no 'else'";
  return text + " read unwritten elements of " +
         describeRef(getRootRef(getAccessedRef(op, AccessKind::Read)));
}

std::string Machine::describeRef(Value ref) const {
  if (Value root = getRootRef(ref); root != ref)
    return (isa<BlockArgument>(ref) ? "a block of " : "a view of ") +
           describeRef(root);
  if (Operation *allocation = ref.getDefiningOp())
    return "the " + describe(allocation);

  auto argument = cast<BlockArgument>(ref);
  Operation *owner = argument.getOwner()->getParentOp();
  unsigned number = argument.getArgNumber();
  if (auto kernel = dyn_cast<FuncOp>(owner))
    return "%" + kernel.getParameter(number).getName().str();
  number -= cast<GridOp>(owner).getScratchRefs().front().getArgNumber();
  return "the grid's scratch " + std::to_string(number);
}

std::string Machine::describeElement(const Buffer &buffer,
                                     int64_t position) const {
  return "element " + formatIndex(unravel(position, buffer.getShape())) +
         " of " + describeRef(buffer.getRoot());
}

} // namespace mlir::kernel::interp
