//===- Arrays.cpp - Arrays to and from Python, without copies -------------===//

#include "Arrays.h"

#include "Errors.h"
#include "Runtime/Memory.h"

#include <algorithm>
#include <cstdlib>

namespace nb = nanobind;
using namespace kernelc;
using namespace kernelc::python;

static nb::dlpack::dtype toDLPack(DType type) {
  using enum nb::dlpack::dtype_code;
  nb::dlpack::dtype_code code = isUnsigned(type) ? UInt : Int;
  if (type == DType::Bool)
    code = Bool;
  else if (isFloat(type))
    code = type == DType::BF16 ? Bfloat : Float;
  return {static_cast<uint8_t>(code),
          static_cast<uint8_t>(8 * getByteWidth(type)), 1};
}

static std::optional<DType> fromDLPack(nb::dlpack::dtype type) {
  for (int i = 0; i < static_cast<int>(DType::Index); ++i)
    if (toDLPack(static_cast<DType>(i)) == type)
      return static_cast<DType>(i);
  return std::nullopt;
}

/// Invalid if `object` is not a suitable array.
static nb::ndarray<nb::ro> borrow(nb::handle object, bool writable,
                                  bool isOnGpu) {
  auto attempt = [&]<typename... Traits>(nb::ndarray<Traits...> array) {
    // A conversion would make a copy.
    return nb::try_cast(object, array, /*convert=*/false)
               ? nb::ndarray<nb::ro>(array)
               : nb::ndarray<nb::ro>();
  };
  if (object.is_none())
    return {};
  if (isOnGpu)
    return writable ? attempt(nb::ndarray<>()) : attempt(nb::ndarray<nb::ro>());
  return writable ? attempt(nb::ndarray<nb::device::cpu>())
                  : attempt(nb::ndarray<nb::device::cpu, nb::ro>());
}

static nb::object getArraysFunction(const char *name) {
  return nb::module_::import_("kernelc._arrays").attr(name);
}

PythonArray python::importArray(nb::handle object, const Signature &signature,
                                const Parameter &parameter, bool isOnGpu) {
  PythonArray array{.owner = borrow(object, parameter.isOutput(), isOnGpu)};
  std::optional<DType> type;
  if (array.owner.is_valid()) {
    type = fromDLPack(array.owner.dtype());
  } else {
    array.owner = borrow(getArraysFunction("view_bfloat16_bits")(object),
                         parameter.isOutput(), isOnGpu);
    if (array.owner.is_valid())
      type = DType::BF16;
  }
  if (!type) {
    nb::object error = getArraysFunction("explain_refusal")(
        object, decode(signature.name), decode(parameter.name),
        parameter.isOutput());
    PyErr_SetObject(PyExc_TypeError, error.ptr());
    throw nb::python_error();
  }

  const int64_t *shape = array.owner.shape_ptr();
  const int64_t *strides = array.owner.stride_ptr();
  size_t rank = array.owner.ndim();
  array.view = {const_cast<void *>(array.owner.data()),
                *type,
                {shape, shape + rank},
                {strides, strides + rank}};
  if (isOnGpu)
    array.view.gpu = array.owner.device_id();
  return array;
}

namespace {
struct OwnedMemory {
  void *data = nullptr;
  nb::capsule owner;
};
} // namespace

/// Has no data if memory is exhausted. The alignment is also what XLA needs to
/// adopt a buffer.
static OwnedMemory allocateOwned(size_t bytes) {
  // `malloc` gives larger blocks back to the system, and faulting their pages
  // in again takes longer than most kernels.
  constexpr size_t kMinCachedBytes = size_t{128} << 10;
  if (bytes < kMinCachedBytes) {
    void *data = allocateAligned(bytes);
    if (!data)
      return {};
    return {data, {data, [](void *memory) noexcept { std::free(memory); }}};
  }
  auto *block = new CachedBlock(bytes);
  return {block->getData(), {block, [](void *memory) noexcept {
                               delete static_cast<CachedBlock *>(memory);
                             }}};
}

NewArray python::allocateArray(DType type, Shape shape, bool asNumPy) {
  bool empty = std::ranges::count(shape, 0) != 0;
  int64_t bytes = empty ? 0 : getByteWidth(type);
  bool overflows = false;
  for (int64_t extent : shape)
    overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
  auto [data, owner] = overflows ? OwnedMemory() : allocateOwned(bytes);
  if (!data)
    raiseError(kLaunchError,
               {"out of memory: cannot allocate an output of " +
                formatShape(shape) + " " + std::string(getName(type))});

  std::vector<size_t> extents(shape.begin(), shape.end());
  auto wrap = [&]<typename Framework>(Framework, DType elementType) {
    return nb::ndarray<Framework>(data, extents.size(), extents.data(), owner,
                                  nullptr, toDLPack(elementType),
                                  nb::device::cpu::value)
        .cast();
  };
  NewArray array{ArrayView::rowMajor(data, type, std::move(shape))};
  if (!asNumPy)
    array.object = wrap(nb::array_api(), type);
  else if (type != DType::BF16)
    array.object = wrap(nb::numpy(), type);
  else
    array.object =
        getArraysFunction("view_as_bfloat16")(wrap(nb::numpy(), DType::U16));
  return array;
}

NewArray python::allocateGpuArray(const GpuDevice &device, int gpu, DType type,
                                  Shape shape) {
  std::vector<size_t> extents(shape.begin(), shape.end());
  auto *memory = new GpuArray(checkWithoutGil(kLaunchError, [&] {
    return GpuArray::allocate(device, type, std::move(shape), gpu);
  }));
  // Freeing waits for the GPU, whose work may be waiting for Python.
  nb::capsule owner(memory, [](void *array) noexcept {
    withoutGil([&] { delete static_cast<GpuArray *>(array); });
  });
  const ArrayView &view = memory->getView();
  return {view, nb::ndarray<nb::array_api>(
                    view.data, extents.size(), extents.data(), owner, nullptr,
                    toDLPack(type), nb::device::cuda::value, gpu)
                    .cast()};
}
