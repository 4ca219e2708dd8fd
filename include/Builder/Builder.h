//===- Builder.h - Builds one kernel, op by op ------------------*- C++ -*-===//
//
// The interface for front ends, which learn the number of operands at run time.
// To write a kernel in C++, include "Builder/Kernel.h". docs/ops.md gives the
// meaning of each op.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_BUILDER_BUILDER_H
#define KERNELC_BUILDER_BUILDER_H

#include "Builder/Options.h"
#include "Runtime/Error.h"
#include "Runtime/Signature.h"

#include <functional>

namespace kernelc::builder {

/// Ops go to the end of the innermost region whose callback is running. The
/// first misuse is kept for `finishText`; after it no op is made and no
/// callback runs.
///
/// Copies build the same kernel, on one thread at a time. Operands broadcast as
/// in NumPy, and a negative `dim` counts from the end.
class Builder {
public:
  explicit Builder(std::string_view name, Location at = {});
  Builder(const Builder &) = default;
  Builder &operator=(const Builder &) = default;

  /// Locates later ops here, whatever their `at`. An op with regions restores
  /// its own location when it ends. Before anything else, it locates the
  /// kernel.
  void setLocation(Location location);

  /// Records a misuse that the caller has found.
  void fail(std::string_view cause, Location at = {});
  /// "file:line:column: error: cause", or null.
  const Error *getError() const;

  /// Verifies the kernel, and returns its text with locations.
  Expected<std::string> finishText(Location at = {});

  /// Appends an array to the signature, at any time.
  Ref parameter(std::string_view name, Access access, const ArrayShape &shape,
                DType dtype, Location at = {});
  /// Some parameter, earlier or later, must have this size as an extent.
  Value size(std::string_view name, Location at = {});

  //===--- Constants and elementwise arithmetic ---------------------------===//

  /// An integer must fit the width of `dtype`, as a signed or unsigned number.
  Value constant(const Operand &number, DType dtype, const Shape &shape = {},
                 Location at = {});
  /// `data` is row-major, and a bool takes one byte.
  Value denseConstant(std::span<const std::byte> data, DType dtype,
                      const Shape &shape, Location at = {});
  /// The operands share a dtype.
  Value apply(Elementwise op, const Operands &operands, Location at = {});
  Value select(const Operand &condition, const Operand &ifTrue,
               const Operand &ifFalse, Location at = {});
  /// To bool is `!= 0`, floats saturate to integers, and integers wrap.
  Value convert(const Operand &value, DType dtype, Location at = {});
  Value bitcast(const Value &value, DType dtype, Location at = {});

  //===--- Shapes. A scalar serves wherever a rank is 0 -------------------===//

  Value iota(const Shape &shape, int64_t dim, DType dtype = DType::Index,
             Location at = {});
  /// Dimension `d` becomes `dims[d]`. By default they are the last ones.
  Value broadcast(const Operand &value, const Shape &shape,
                  const std::optional<Shape> &dims = {}, Location at = {});
  Value reshape(const Value &value, const Shape &shape, Location at = {});
  Value transpose(const Value &value, const Shape &permutation,
                  Location at = {});
  Value slice(const Value &value, const Operands &offsets, const Shape &shape,
              const Shape &steps = {}, Location at = {});
  Value updateSlice(const Value &target, const Value &update,
                    const Operands &offsets, Location at = {});
  Value concatenate(const Values &values, int64_t dim, Location at = {});
  Value gather(const Value &value, const Operands &indices, Location at = {});

  //===--- Dots, reductions and maps --------------------------------------===//

  /// An op to apply to each source; or a function from one scalar of each
  /// source, and another of each, to one of each.
  using Combiner =
      std::variant<Elementwise,
                   std::function<Operands(const Values &, const Values &)>>;
  using Body = std::function<Operands(const Values &)>;

  Value dot(const Value &lhs, const Value &rhs, const DotOptions &options = {},
            Location at = {});
  Values reduce(const Values &values, const Shape &dims,
                const Combiner &combiner, Location at = {});
  Values scan(const Values &values, int64_t dim, const Combiner &combiner,
              bool reverse = false, Location at = {});
  Value argmax(const Value &value, int64_t dim, DType dtype = DType::I32,
               Location at = {});
  Value argmin(const Value &value, int64_t dim, DType dtype = DType::I32,
               Location at = {});
  /// `body` gets one scalar of each value.
  Values map(const Values &values, const Body &body, Location at = {});

  //===--- Memory. An access without indices covers the whole ref ---------===//

  Ref scratch(const Shape &shape, DType dtype, Location at = {});
  Ref temporary(const Operands &shape, DType dtype, Location at = {});
  Value dim(const Ref &ref, int64_t dim, Location at = {});
  Ref view(const Ref &ref, const std::vector<ViewDim> &dims,
           bool padded = false, Location at = {});
  Value load(const Ref &ref, const Operands &indices = {},
             const Operand &mask = {}, const Operand &other = {},
             Location at = {});
  void store(const Ref &ref, const Operand &value, const Operands &indices = {},
             const Operand &mask = {}, Location at = {});
  Value atomic(Atomic kind, const Ref &ref, const Operand &value,
               const Operands &indices = {}, const Operand &mask = {},
               Location at = {});
  Value atomicCas(const Ref &ref, const Operand &expected, const Operand &value,
                  const Operands &indices = {}, const Operand &mask = {},
                  Location at = {});
  void copy(const Ref &source, const Ref &target, Location at = {});

  //===--- Grids. Coordinates have the dtype `Index` ----------------------===//

  /// Gets the coordinates, and then the blocks followed by the scratch.
  using GridBody =
      std::function<void(const Values &, const std::vector<Ref> &)>;

  BlockSpec blockSpec(const Ref &ref, const std::vector<BlockDim> &dims,
                      unsigned gridRank, const Body &indexMap,
                      Location at = {});
  void grid(const std::vector<Axis> &axes, const std::vector<BlockSpec> &specs,
            const std::vector<Scratch> &scratch, const GridBody &body,
            const GridHints &hints = {}, Location at = {});
  Value numWorkers(Location at = {});
  /// The row and the column that `snake` visits at `step`.
  std::pair<Value, Value> planarSnake(const Operand &step, const Operand &rows,
                                      const Operand &columns, Snake snake,
                                      Location at = {});

  //===--- Control flow ---------------------------------------------------===//
  // A loop's body gets its counters and then the carried values. What a region
  // returns has the shapes and dtypes of `inits`, or of the first branch.

  using Branch = std::function<Operands()>;

  /// The bounds share an integer dtype, which the counter has too.
  Values forLoop(const Operand &lower, const Operand &upper,
                 const Operand &step, const Values &inits, const Body &body,
                 Location at = {});
  Values whileLoop(const Values &inits,
                   const std::function<Operand(const Values &)> &condition,
                   const Body &body, Location at = {});
  Values ifElse(const Operand &condition, const Branch &then,
                const Branch &otherwise = {}, Location at = {});
  /// Any index out of range takes the last branch.
  Values switchOn(const Operand &index, const std::vector<Branch> &branches,
                  Location at = {});
  /// The counters are the point, the steps done and the steps in all.
  Values ndLoop(const Operands &extents, const Share &share,
                const Values &inits, const Body &body, Location at = {});

  //===--- Masks ----------------------------------------------------------===//

  Mask fullMask(Location at = {});
  Mask causalMask(const Operand &offset = {}, Location at = {});
  Mask localMask(const Operand &left, const Operand &right,
                 const Operand &offset = {}, Location at = {});
  Mask chunkedCausalMask(const Operand &size, Location at = {});
  Mask denseMask(const Ref &array, Location at = {});
  Mask segmentMask(const Ref &queryIds, const Ref &keyIds, Location at = {});
  Mask intersectMasks(const Mask &lhs, const Mask &rhs, Location at = {});
  Mask uniteMasks(const Mask &lhs, const Mask &rhs, Location at = {});
  Mask perHeadMask(const std::vector<Mask> &masks, Location at = {});
  Plan planMask(const Mask &mask, const Operand &queryLength,
                const Operand &keyLength, int64_t queryBlock, int64_t keyBlock,
                Location at = {});
  /// An `I32`: 0 for an empty block, 1 for a partial and 2 for a full one.
  Value classifyBlock(const Plan &plan, const MaskBlock &block,
                      Location at = {});
  /// The counter is the position of each non-empty block of the line.
  Values forEachBlock(const Plan &plan, const MaskLine &line,
                      const Values &inits, const Body &body, Location at = {});
  Value applyMask(const Plan &plan, const MaskBlock &block, const Value &tile,
                  const Operand &fill, bool transposed = false,
                  Location at = {});

  //===--- Reports --------------------------------------------------------===//

  /// Each `{}` prints the next value as its dtype says.
  void print(std::string_view format, const Operands &values = {},
             Location at = {});
  /// Builds `kernel.assert`.
  void check(const Operand &condition, std::string_view message,
             Location at = {});
  /// An unsigned value is recorded as an `I64`.
  void traceValue(std::string_view label, const Operand &value,
                  Location at = {});

private:
  friend class Handle;
  friend class Kernel;
  explicit Builder(std::shared_ptr<detail::State> state)
      : state(std::move(state)) {}

  std::shared_ptr<detail::State> state;
};

} // namespace kernelc::builder

#endif // KERNELC_BUILDER_BUILDER_H
