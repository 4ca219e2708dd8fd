//===- Program.h - A decoded PTX module -------------------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_PTX_PROGRAM_H
#define KERNELC_SIMULATOR_PTX_PROGRAM_H

#include "Runtime/Error.h"
#include "Simulator/PTX/Types.h"
#include "Simulator/Simulator.h"

#include <cstddef>
#include <cstring>
#include <map>

namespace kernelc::sim {

constexpr unsigned warpSize = 32;

/// One register of a whole warp. A 64-bit register is an array that fills two
/// rows. A narrower one, or a predicate, is the low bits of each lane.
struct alignas(32) Row {
  uint32_t lanes[warpSize];
};

/// Every operand is a row in one of these, so no instruction asks what kind of
/// operand it has.
enum class Bank : uint8_t { Registers, Constants, Specials, Variables };
constexpr unsigned numBanks = 4;

/// The address of a variable takes two rows as 64 bits, then one as 32.
constexpr unsigned rowsPerAddress = 3;

/// The rows of Bank::Specials.
inline constexpr std::string_view specialRegisters[] = {"%tid.x",
                                                        "%tid.y",
                                                        "%tid.z",
                                                        "%ntid.x",
                                                        "%ntid.y",
                                                        "%ntid.z",
                                                        "%ctaid.x",
                                                        "%ctaid.y",
                                                        "%ctaid.z",
                                                        "%nctaid.x",
                                                        "%nctaid.y",
                                                        "%nctaid.z",
                                                        "%laneid",
                                                        "%warpid",
                                                        "%smid",
                                                        "%nsmid",
                                                        "%dynamic_smem_size",
                                                        "%lanemask_eq",
                                                        "%lanemask_lt",
                                                        "%lanemask_le",
                                                        "%lanemask_gt",
                                                        "%lanemask_ge",
                                                        "%clusterid.x",
                                                        "%clusterid.y",
                                                        "%clusterid.z",
                                                        "%nclusterid.x",
                                                        "%nclusterid.y",
                                                        "%nclusterid.z",
                                                        "%cluster_ctaid.x",
                                                        "%cluster_ctaid.y",
                                                        "%cluster_ctaid.z",
                                                        "%cluster_nctaid.x",
                                                        "%cluster_nctaid.y",
                                                        "%cluster_nctaid.z",
                                                        "%cluster_ctarank",
                                                        "%cluster_nctarank"};

/// By default the sink `_`, which has the first two rows of the registers.
struct Operand {
  uint32_t row = 0;
  Bank bank = Bank::Registers;
  bool wide = false;
  /// `!p`
  bool negated = false;
  bool isResult = false;
};
constexpr unsigned sinkRows = 2;

/// Which lanes an instruction waits for. Lanes that have exited never count.
enum class Meeting : uint8_t {
  None,
  /// Those in its last operand, at any instruction with the same opcode.
  Members,
  /// All, at any instruction with the same opcode.
  Warp,
  /// All, at this very instruction.
  Aligned,
};

class Warp;
struct Instruction;
using Handler = void (*)(Warp &, const Instruction &);

struct Instruction {
  /// Executes it for the warp's active lanes.
  Handler run = nullptr;
  /// In the order of the text, with vectors flattened.
  std::vector<Operand> operands;
  Operand guard;
  bool guarded = false;
  /// A `mov` of a whole register or a constant.
  bool isPlainMove = false;
  /// It shows its registers to the RegisterWatch itself.
  bool isWgmma = false;
  Meeting meeting = Meeting::None;
  InstructionClass category = InstructionClass::Integer;
  /// Of diverged lanes, those at the lowest rank run first. See Ranks.cpp.
  uint32_t rank = 0;

  /// Whatever else the handler needs, in a struct of its own choice.
  template <typename T>
  void setDetails(const T &value) {
    static_assert(sizeof(T) <= sizeof(storage) &&
                  std::is_trivially_copyable_v<T>);
    std::memcpy(storage, &value, sizeof(T));
  }
  template <typename T>
  T details() const {
    T value;
    std::memcpy(&value, storage, sizeof(T));
    return value;
  }
  std::byte storage[24] = {};
};

struct SourceLocation {
  uint32_t file = 0, line = 0, column = 0;
};

/// What is seldom needed of an instruction.
struct InstructionInfo {
  /// With its modifiers.
  std::string opcode;
  unsigned ptxLine = 0;
  SourceLocation source;
  /// Where it may jump.
  std::vector<uint32_t> targets;
  bool fallsThrough = true;
};

/// A range of a parameter buffer or of a frame's local memory.
struct Slot {
  uint32_t offset = 0, bytes = 0;
};

bool haveSameSizes(const std::vector<Slot> &a, const std::vector<Slot> &b);

struct Function {
  std::string name;
  bool isKernel = false, isDefined = false;
  /// Its first instruction.
  uint32_t entry = 0;
  uint32_t numRows = sinkRows;
  uint32_t localBytes = 0, parameterBytes = 0;
  std::vector<Slot> parameters, results;

  /// Registers that a new frame sets to the addresses of its local variables.
  struct LocalAddress {
    uint32_t row, offset;
  };
  std::vector<LocalAddress> localAddresses;

  /// What it names, by index in the program.
  std::vector<uint32_t> callees, variables;
  std::optional<Dim3> requiredThreads, maxThreads, requiredCluster;
  /// `.explicitcluster`
  bool needsCluster = false;
  /// `.maxnreg` and `.minnctapersm`, or zero.
  uint32_t maxRegisters = 0, minBlocks = 0;
};

/// A variable in global, constant or shared memory.
struct Variable {
  std::string name;
  Space space = Space::Global;
  uint64_t bytes = 0, alignment = 1;
  /// It names the launch's dynamic shared memory.
  bool isDynamic = false;
  /// The first bytes. The rest are zero.
  std::vector<std::byte> initializer;
};

struct Call {
  uint32_t callee = 0;
  std::vector<Slot> arguments, results;
};

/// Where the shared variables that one kernel can reach lie.
struct SharedLayout {
  /// By variable.
  std::vector<uint64_t> offsets;
  /// Also the offset of dynamic shared memory.
  uint64_t staticBytes = 0;
};

struct Program {
  /// 87 for `.version 8.7`.
  unsigned version = 0;
  /// 90 for `.target sm_90` and `sm_90a`.
  unsigned target = 0;
  /// The `a` of `sm_90a`: it runs on no other chip.
  bool isTargetExact = false;

  std::vector<Instruction> code;
  std::vector<InstructionInfo> infos;
  std::vector<Row> constants;
  std::vector<Function> functions;
  std::vector<Variable> variables;
  std::vector<Call> calls;
  std::map<uint32_t, std::string> files;

  uint32_t indexOf(const Instruction &instruction) const {
    return &instruction - code.data();
  }
  /// `file:line:column`, or empty.
  std::string sourceOf(uint32_t instruction) const;
  SharedLayout layOutShared(const Function &kernel) const;
};

/// Fills `program`. An error starts with `line L, column C: `, and leaves the
/// version and the target set if they were read.
Status parseProgram(std::string_view text, Program &program);

/// Ranks the instructions from `entry` on, which are one function.
void assignRanks(Program &program, uint32_t entry);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_PTX_PROGRAM_H
