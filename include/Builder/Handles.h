//===- Handles.h - Values, refs and other parts of a kernel -----*- C++ -*-===//
//
// Handles are cheap to copy, and may outlive their builder. Once that builder
// has failed, new handles are placeholders of rank 0.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_BUILDER_HANDLES_H
#define KERNELC_BUILDER_HANDLES_H

#include "Runtime/DType.h"

#include <concepts>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <variant>
#include <vector>

namespace kernelc::builder {

class Builder;

namespace detail {
struct Definition;
class State;
} // namespace detail

/// Where an op was written. A parameter `Location at = {}` gets the caller's.
struct Location {
  Location(std::source_location place = std::source_location::current())
      : file(place.file_name()), line(place.line()), column(place.column()) {}
  Location(std::string_view file, unsigned line, unsigned column)
      : file(file), line(line), column(column) {}

  std::string_view file;
  unsigned line;
  unsigned column;
};

class Handle {
public:
  // Without moves, no handle ever lacks a builder.
  Handle(const Handle &) = default;
  Handle &operator=(const Handle &) = default;

  Builder getBuilder() const;

protected:
  friend class detail::State;
  Handle(std::shared_ptr<detail::State> state,
         const detail::Definition *definition)
      : state(std::move(state)), definition(definition) {}

  std::shared_ptr<detail::State> state;
  /// Null for a placeholder.
  const detail::Definition *definition;
};

/// What has elements.
class ShapedHandle : public Handle {
public:
  /// Stands in the shape of a ref for an extent known only at run time.
  static constexpr int64_t kDynamic = INT64_MIN;

  DType getDType() const;
  std::span<const int64_t> getShape() const;
  int64_t getRank() const { return std::ssize(getShape()); }
  /// A negative `dim` counts from the end. One that does not exist fails the
  /// builder.
  int64_t getExtent(int64_t dim, Location at = {}) const;

protected:
  using Handle::Handle;
};

/// A scalar, whose rank is 0, or a tile.
class Value : public ShapedHandle {
public:
  /// The value of an integer or bool scalar that is a constant, widened as its
  /// dtype says.
  std::optional<int64_t> getConstant() const;

  using ShapedHandle::ShapedHandle;
};

/// Memory: an array, a block, scratch, or a view of one.
class Ref : public ShapedHandle {
  using ShapedHandle::ShapedHandle;
};

/// Which block of an array each program of a grid sees.
class BlockSpec : public Handle {
  using Handle::Handle;
};

/// A predicate on a head, a query position and a key position.
class Mask : public Handle {
  using Handle::Handle;
};

/// A mask cut into blocks.
class Plan : public Handle {
  using Handle::Handle;
};

template <typename T>
concept Number = std::is_arithmetic_v<T>;

/// A value, a number, or `{}` to leave an optional operand out.
///
/// A number takes the dtype of the value or ref beside it. Alone it is `Bool`,
/// `Index` or `F32`.
class Operand {
public:
  /// Internal.
  using Contents =
      std::variant<std::monostate, Value, bool, int64_t, uint64_t, double>;

  Operand() = default;
  Operand(const Value &value) : contents(value) {}
  Operand(std::same_as<bool> auto number) : contents(number) {}
  Operand(std::signed_integral auto number) : contents(int64_t{number}) {}
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  Operand(T number) : contents(uint64_t{number}) {}
  Operand(std::floating_point auto number)
      : contents(static_cast<double>(number)) {}

  bool isPresent() const { return contents.index() != 0; }
  /// Null unless this is a value.
  const Value *getValue() const { return std::get_if<Value>(&contents); }
  /// Internal.
  const Contents &getContents() const { return contents; }

private:
  Contents contents;
};

using Values = std::vector<Value>;
using Operands = std::vector<Operand>;

} // namespace kernelc::builder

#endif // KERNELC_BUILDER_HANDLES_H
