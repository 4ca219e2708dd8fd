//===- Boundary.cpp - What every function of the C API does ---------------===//

#include "Boundary.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

using namespace kernelc;
using namespace kernelc::capi;

int32_t kernelcGetApiVersion() { return KERNELC_API_VERSION; }

const char *kernelcGetVersion() { return KERNELC_VERSION; }

//===----------------------------------------------------------------------===//
// Failures
//===----------------------------------------------------------------------===//

void capi::deliver(const KernelcDiagnosticHandler *diagnostics,
                   KernelcSeverity severity, const char *message) {
  KernelcDiagnostic diagnostic{severity, message};
  if (diagnostics && diagnostics->receive)
    diagnostics->receive(diagnostics->data, &diagnostic);
  else if (severity == KernelcSeverityError)
    std::fprintf(stderr, "%s\n", message);
}

KernelcStatus
capi::deliverException(const char *function,
                       const KernelcDiagnosticHandler *diagnostics) noexcept {
  // Memory may be exhausted, so nothing here allocates.
  auto fail = [&](KernelcStatus status, const char *cause) {
    std::array<char, 512> message;
    std::snprintf(message.data(), message.size(), "%s: %s", function, cause);
    deliver(diagnostics, KernelcSeverityError, message.data());
    return status;
  };
  try {
    throw;
  } catch (const Failure &failure) {
    if (failure.status == KernelcInvalidCall)
      return fail(failure.status, failure.message.c_str());
    deliver(diagnostics, KernelcSeverityError, failure.message.c_str());
    return failure.status;
  } catch (const std::bad_alloc &) {
    return fail(KernelcFailed, "out of memory");
  } catch (const std::exception &exception) {
    return fail(KernelcFailed, exception.what());
  } catch (...) {
    return fail(KernelcFailed, "a callback threw an exception");
  }
}

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

void capi::copySized(const void *from, std::span<std::byte> to,
                     std::string_view name) {
  size_t size = *static_cast<const size_t *>(from);
  if (!isStructSize(size))
    refuseCall("the structSize of '", name, "' is ", size,
               "; set it to the sizeof of the struct");
  std::span bytes(static_cast<const std::byte *>(from), size);
  size_t known = std::min(size, to.size());
  if (std::ranges::any_of(bytes.subspan(known),
                          [](std::byte byte) { return byte != std::byte(); }))
    refuseCall("'", name, "' sets a field that kernelc " KERNELC_VERSION,
               " does not have; leave it zero, or use a later library");
  std::memcpy(to.data(), from, known);
}

void capi::writeAll(KernelcWriteFn write, void *data, std::string_view bytes) {
  if (int32_t result =
          require(write, "write")(data, bytes.data(), bytes.size()))
    check(makeError("the function 'write' failed with ", result));
}

void capi::checkFlags(uint64_t flags, uint64_t known) {
  if (uint64_t unknown = flags & ~known)
    refuseCall("kernelc " KERNELC_VERSION " does not have the flags ", unknown);
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

/// In the order of `KernelcDType`, from 1.
static constexpr std::array kDTypes = {
    DType::Bool, DType::I8,  DType::I16, DType::I32, DType::I64,
    DType::U8,   DType::U16, DType::U32, DType::U64, DType::F16,
    DType::BF16, DType::F32, DType::F64};

static std::optional<DType> unwrap(KernelcDType dtype) {
  if (dtype < 1 || dtype > std::ssize(kDTypes))
    return std::nullopt;
  return kDTypes[dtype - 1];
}

KernelcDType capi::wrap(DType type) {
  if (type == DType::Index)
    return KernelcDTypeI64;
  return std::ranges::find(kDTypes, type) - kDTypes.begin() + 1;
}

const char *kernelcDTypeGetName(KernelcDType dtype) {
  std::optional<DType> type = unwrap(dtype);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal.
  return type ? getName(*type).data() : nullptr;
}

size_t kernelcDTypeGetSize(KernelcDType dtype) {
  std::optional<DType> type = unwrap(dtype);
  return type ? getByteWidth(*type) : 0;
}

/// `name` is joined only for a refusal, since each launch comes here.
template <typename... Name>
static ArrayView toView(const KernelcArray &array, const Name &...name) {
  std::optional<DType> type = unwrap(array.dtype);
  if (!type)
    refuseCall("'", name..., "' has the unknown dtype ", array.dtype);
  if (array.rank < 0)
    refuseCall("'", name..., "' has the negative rank ", array.rank);
  if (array.rank > 0 && !array.shape)
    refuseCall("'", name..., "' has rank ", array.rank, ", but no shape");
  if (array.memory != KernelcMemoryHost && array.memory != KernelcMemoryCuda)
    refuseCall("'", name..., "' is in the unknown memory ", array.memory);
  if (array.flags != 0)
    refuseCall("'", name..., "' has the unknown flags ", array.flags);

  Shape shape(array.shape, array.shape + array.rank);
  ArrayView view =
      array.strides
          ? ArrayView{array.data, *type, std::move(shape),
                      Shape(array.strides, array.strides + array.rank)}
          : ArrayView::rowMajor(array.data, *type, std::move(shape));
  if (array.memory == KernelcMemoryCuda)
    view.gpu = array.ordinal;
  return view;
}

ArrayView capi::readArray(const KernelcArray *array, std::string_view name) {
  return toView(*require(array, name), name);
}

std::vector<ArrayView> capi::readArrays(const KernelcArray *arrays,
                                        size_t count, std::string_view name) {
  std::vector<ArrayView> views;
  views.reserve(count);
  for (const KernelcArray &array : readList(arrays, count, name))
    views.push_back(toView(array, name, "[", views.size(), "]"));
  return views;
}
