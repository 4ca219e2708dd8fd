//===- Support.h - Small helpers of the runtime -----------------*- C++ -*-===//

#ifndef KERNELC_LIB_RUNTIME_SUPPORT_H
#define KERNELC_LIB_RUNTIME_SUPPORT_H

#include "Runtime/Error.h"

#include <concepts>
#include <cstdint>
#include <exception>
#include <new>
#include <span>
#include <string_view>
#include <system_error>

namespace kernelc {

/// Joins strings and integers.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

template <typename... Parts>
Error makeError(const Parts &...parts) {
  return {concat(parts...)};
}

/// "a, b, c", with `format` applied to each item.
template <typename Range, typename Format>
std::string join(const Range &items, Format format) {
  std::string text;
  std::string_view separator;
  for (const auto &item : items) {
    text += separator;
    text += concat(format(item));
    separator = ", ";
  }
  return text;
}

template <typename Range>
std::string join(const Range &items) {
  return join(items, [](const auto &item) { return item; });
}

/// "1 array", "2 arrays".
inline std::string plural(size_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

inline std::string describeErrno(int code) {
  return std::generic_category().message(code);
}

/// `size` is not negative, and `block` is positive.
template <std::integral Size>
constexpr Size divideUp(Size size, std::type_identity_t<Size> block) {
  return size / block + (size % block != 0);
}

template <std::integral Size>
constexpr Size roundUp(Size size, std::type_identity_t<Size> block) {
  return divideUp(size, block) * block;
}

/// `factor` times every extent, unless one is negative or that overflows.
inline std::optional<int64_t> checkedProduct(std::span<const int64_t> extents,
                                             int64_t factor = 1) {
  bool empty = false;
  bool overflowed = false;
  for (int64_t extent : extents) {
    if (extent < 0)
      return std::nullopt;
    empty |= extent == 0;
    overflowed |= __builtin_mul_overflow(factor, extent, &factor);
  }
  if (overflowed && !empty)
    return std::nullopt;
  return factor;
}

/// Runs `body`, and turns what the standard library or a host's callback throws
/// into an error.
template <typename Body>
auto catchExceptions(Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc &) {
    return Error{"out of memory"};
  } catch (const std::exception &exception) {
    return Error{exception.what()};
  } catch (...) {
    return Error{"a callback threw an exception"};
  }
}

} // namespace kernelc

#endif // KERNELC_LIB_RUNTIME_SUPPORT_H
