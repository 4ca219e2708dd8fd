//===- State.h - A kernel under construction --------------------*- C++ -*-===//
//
// A failed step gives a null result, and every later step does nothing. Code
// can therefore run straight on, and test `failed()` only before it relies on
// a shape.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_BUILDER_STATE_H
#define KERNELC_LIB_BUILDER_STATE_H

#include "Builder/Builder.h"
#include "Dialect/Kernel/IR/Ops.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

namespace kernelc::builder {

namespace arith = mlir::arith;
namespace ir = mlir::kernel;
namespace scf = mlir::scf;
using llvm::ArrayRef;
using llvm::SmallVector;

namespace detail {

/// A value of the IR, with the signedness that its type lacks.
struct Typed {
  mlir::Value value;
  DType dtype = DType::Index;

  /// That of a tile or a ref, and otherwise empty.
  ArrayRef<int64_t> getShape() const;
  int64_t getRank() const { return std::ssize(getShape()); }
  /// As `Value::getConstant`.
  std::optional<int64_t> getConstant() const;
  /// "[8, 16] f32".
  std::string describe() const;
};

using TypedList = SmallVector<Typed, 4>;

SmallVector<mlir::Value> getValues(ArrayRef<Typed> list);
/// "[8, ?]".
std::string describe(ArrayRef<int64_t> shape);

/// What a handle stands for. It outlives the IR of a region that was abandoned.
struct Definition {
  Typed typed;
  ArrayRef<int64_t> shape;
  std::optional<int64_t> constant;
  unsigned scope;
};

class State : public std::enable_shared_from_this<State> {
public:
  State(std::string_view name, Location at);

  //===--- Errors and locations -------------------------------------------===//

  /// Starts the work of one call to the builder.
  State &enter(Location at);
  void pinLocation(Location location);
  mlir::Location getLocation() const { return location; }

  bool failed() const { return error.has_value(); }
  const Error *getError() const { return error ? &*error : nullptr; }
  template <typename... Arguments>
  Typed fail(const char *format, const Arguments &...arguments) {
    if (!failed())
      record(location, llvm::formatv(format, arguments...));
    return {};
  }

  //===--- Handles --------------------------------------------------------===//

  /// Fails unless `handle` may be used at the insertion point.
  Typed use(const Handle &handle);
  template <typename T>
  TypedList use(const std::vector<T> &handles) {
    TypedList list;
    for (const Handle &handle : handles)
      list.push_back(use(handle));
    return list;
  }

  template <typename T = Value>
  T wrap(Typed typed) {
    return T(shared_from_this(), define(typed, scopes.back().id));
  }
  /// A handle that every region may use.
  template <typename T>
  T wrapGlobal(Typed typed) {
    return T(shared_from_this(), define(typed, scopes.front().id));
  }

  //===--- Types and ops --------------------------------------------------===//

  mlir::Type getType(DType dtype);
  /// Fails unless `shape` is that of a scalar or a tile.
  mlir::Type getType(ArrayRef<int64_t> shape, DType dtype);
  /// Counts a negative `dim` from the end. Fails unless it exists.
  int64_t resolveDim(int64_t dim, int64_t rank);

  /// An op that nothing has checked yet, or null.
  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    if (failed())
      return nullptr;
    return Op::create(builder, location, std::forward<Arguments>(arguments)...);
  }
  /// Runs the verifier of `op` alone, and gives its first result if it has one.
  Typed verify(mlir::Operation *op, DType dtype = DType::Index);
  /// A verified op whose result, if it has one, holds `dtype`.
  template <typename Op, typename... Arguments>
  Typed emit(DType dtype, Arguments &&...arguments) {
    return verify(create<Op>(std::forward<Arguments>(arguments)...), dtype);
  }
  /// An op without attributes, whose result has the shape of the first operand.
  Typed emit(llvm::StringRef name, DType dtype, ArrayRef<Typed> operands);

  /// Has `body` append to `block`. What it defines cannot be used afterwards.
  void fill(mlir::Block &block, llvm::function_ref<void()> body);
  /// Puts the location back to where the innermost `fill` found it.
  void restoreLocation();

  //===--- The signature, in Signature.cpp --------------------------------===//

  Typed addParameter(std::string_view name, Access access,
                     const ArrayShape &shape, DType dtype);
  Typed getSize(std::string_view name);
  Expected<std::string> finish();
  ir::FuncOp getKernel() const { return func; }

private:
  /// A region whose callback is running.
  struct Scope {
    unsigned id;
    mlir::Location location;
  };

  void record(mlir::Location place, const std::string &cause);
  mlir::Location convert(Location at);
  const Definition *define(Typed typed, unsigned scope);
  mlir::AffineExpr getSymbol(llvm::StringRef name);
  mlir::AffineExpr getExtent(mlir::Value value, int &budget);

  mlir::MLIRContext context;

public:
  mlir::OpBuilder builder;

private:
  mlir::Location location;
  bool isLocationPinned = false;
  std::optional<Error> error;

  mlir::OwningOpRef<mlir::ModuleOp> module;
  ir::FuncOp func;
  SmallVector<llvm::StringRef> sizeNames;
  llvm::StringMap<mlir::Value> sizes;
  mlir::Operation *lastSize = nullptr;

  std::deque<Definition> definitions;
  SmallVector<Scope> scopes;
  unsigned numScopes = 0;
};

} // namespace detail

using detail::getValues;
using detail::State;
using detail::Typed;
using detail::TypedList;

} // namespace kernelc::builder

#endif // KERNELC_LIB_BUILDER_STATE_H
