//===- HopperInstructions.cpp - The instructions that sm_90a adds ---------===//

#include "HopperInstructions.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;
using llvm::formatv;

Value kernel::gpu::electLane(CodeBuilder &b) {
  return emitPtx(b, b.getI1Type(), {}, "elect.sync _|$0, -1;", "=b").front();
}

void kernel::gpu::syncAtNamedBarrier(CodeBuilder &b, Value barrier,
                                     int64_t threads) {
  emitPtx(b, {}, barrier, formatv("bar.sync $0, {0};", threads), "r");
}

void kernel::gpu::arriveAtNamedBarrier(CodeBuilder &b, Value barrier,
                                       int64_t threads) {
  emitPtx(b, {}, barrier, formatv("bar.arrive $0, {0};", threads), "r");
}

void kernel::gpu::setEntryRegisters(LLVM::LLVMFuncOp function, int64_t count) {
  function->setAttr(NVVM::NVVMDialect::getMaxnregAttrName(),
                    Builder(function).getI32IntegerAttr(count));
}

void kernel::gpu::giveUpRegisters(CodeBuilder &b, int64_t remaining) {
  NVVM::SetMaxRegisterOp::create(b, remaining,
                                 NVVM::SetMaxRegisterAction::decrease);
}

void kernel::gpu::takeRegisters(CodeBuilder &b, int64_t total) {
  NVVM::SetMaxRegisterOp::create(b, total,
                                 NVVM::SetMaxRegisterAction::increase);
}

void kernel::gpu::emitProxyFence(CodeBuilder &b) {
  emitPtx(b, {}, {}, "fence.proxy.async.shared::cta;", "");
}

//===----------------------------------------------------------------------===//
// Clusters
//===----------------------------------------------------------------------===//

void kernel::gpu::setClusterSize(LLVM::LLVMFuncOp function, int64_t blocks) {
  function->setAttr(NVVM::NVVMDialect::getClusterDimAttrName(),
                    Builder(function).getDenseI32ArrayAttr(
                        {static_cast<int32_t>(blocks), 1, 1}));
}

Value kernel::gpu::readClusterRank(CodeBuilder &b) {
  return NVVM::ClusterId::create(b, b.getI32Type());
}

void kernel::gpu::emitClusterBarrier(CodeBuilder &b) {
  emitPtx(b, {}, {}, "barrier.cluster.arrive;\n\tbarrier.cluster.wait;", "");
}

Value kernel::gpu::mapToBlock(CodeBuilder &b, Value pointer, Value rank) {
  return emitPtx(b, pointer.getType(), {pointer, rank},
                 "mapa.shared::cluster.u32 $0, $1, $2;", "=r,r,r",
                 /*hasEffects=*/false)
      .front();
}

//===----------------------------------------------------------------------===//
// Barriers in memory
//===----------------------------------------------------------------------===//

void kernel::gpu::initBarrier(CodeBuilder &b, Value barrier, int64_t arrivals) {
  emitPtx(b, {}, barrier,
          formatv("mbarrier.init.shared::cta.b64 [$0], {0};", arrivals), "r");
}

void kernel::gpu::publishBarriers(CodeBuilder &b) {
  emitPtx(b, {}, {}, "fence.mbarrier_init.release.cluster;", "");
  emitProxyFence(b);
}

void kernel::gpu::arrive(CodeBuilder &b, Value barrier, Value predicate,
                         bool isMapped) {
  Values operands = {barrier};
  if (predicate)
    operands.push_back(predicate);
  emitPtx(b, {}, operands,
          formatv("{0}mbarrier.arrive.shared::{1}.b64 _, [$0];",
                  predicate ? "@$1 " : "", isMapped ? "cluster" : "cta"),
          predicate ? "r,b" : "r");
}

void kernel::gpu::arriveExpecting(CodeBuilder &b, Value barrier,
                                  int64_t bytes) {
  emitPtx(
      b, {}, barrier,
      formatv("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], {0};", bytes),
      "r");
}

void kernel::gpu::waitForPhase(CodeBuilder &b, Value barrier, Value parity,
                               int64_t seconds) {
  std::string attempt =
      "retry:\n\t"
      "mbarrier.try_wait.parity.shared::cta.b64 done, [$0], $1;\n\t";
  std::string text = attempt + "@!done bra retry;";
  if (seconds > 0)
    text = formatv(".reg .b64 now, end;\n\t"
                   "mov.u64 end, %globaltimer;\n\t"
                   "add.u64 end, end, {1};\n\t"
                   "{0}@done bra over;\n\t"
                   "mov.u64 now, %globaltimer;\n\t"
                   "setp.gt.u64 done, now, end;\n\t"
                   "@!done bra retry;\n\t"
                   "trap;\n\t"
                   "over:",
                   attempt, seconds * std::nano::den);
  emitPtx(b, {}, {barrier, parity},
          "{\n\t.reg .pred done;\n\t" + text + "\n\t}", "r,r");
}

//===----------------------------------------------------------------------===//
// Bulk transfers
//===----------------------------------------------------------------------===//

/// `text` has the rank as {0}, and the map with its coordinates as {1}. The
/// buffer is $1, and `barrier` is $2.
static void emitTransfer(CodeBuilder &b, const Box &box, Value barrier,
                         const std::string &text) {
  Values operands = {box.map, box.buffer};
  if (barrier)
    operands.push_back(barrier);
  size_t first = operands.size();
  llvm::append_range(operands, llvm::reverse(box.coordinates));
  std::string list = formatv(
      "${0:$[, $]}", llvm::iterator_range(llvm::seq(first, operands.size())));
  std::string constraints = "l";
  for (size_t i = 1; i < operands.size(); ++i)
    constraints += ",r";
  emitPtx(b, {}, operands,
          formatv(text.c_str(), box.coordinates.size(), "[$0, {" + list + "}]"),
          constraints);
}

void kernel::gpu::loadBox(CodeBuilder &b, const Box &box, Value barrier,
                          bool toBoth) {
  std::string name = "cp.async.bulk.tensor.{0}d.shared::cluster.global."
                     "mbarrier::complete_tx::bytes";
  emitTransfer(b, box, barrier,
               name + (toBoth ? ".multicast::cluster [$1], {1}, [$2], 3;"
                              : " [$1], {1}, [$2];"));
}

void kernel::gpu::storeBox(CodeBuilder &b, const Box &box) {
  emitTransfer(
      b, box, Value(),
      "cp.async.bulk.tensor.{0}d.global.shared::cta.bulk_group {1}, [$1];\n\t"
      "cp.async.bulk.commit_group;");
}

void kernel::gpu::waitForStores(CodeBuilder &b, int64_t pending) {
  emitPtx(b, {}, {}, formatv("cp.async.bulk.wait_group.read {0};", pending),
          "");
}

void kernel::gpu::storeMatrices(CodeBuilder &b, Value pointer,
                                ArrayRef<Value> words) {
  Values operands = {pointer};
  llvm::append_range(operands, words);
  emitPtx(b, {}, operands,
          "stmatrix.sync.aligned.m8n8.x4.shared.b16 [$0], {$1, $2, $3, $4};",
          "r,r,r,r,r");
}
