//===- MaskBindings.cpp - Plans and snake orders in Python ----------------===//

#include "MaskBindings.h"

#include "Errors.h"
#include "Kernels/Masks.h"
#include "Kernels/SnakeOrder.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace kernelc;
using namespace kernelc::masks;
using namespace kernelc::python;

using Bools = nb::ndarray<const bool, nb::device::cpu>;

template <typename T>
static nb::ndarray<nb::numpy, T> toNumPy(Expected<Array> array) {
  auto *kept = new Array(check(kLaunchError, std::move(array)));
  nb::capsule owner(
      kept, [](void *dead) noexcept { delete static_cast<Array *>(dead); });
  const ArrayView &view = kept->getView();
  std::vector<size_t> shape(view.shape.begin(), view.shape.end());
  return {view.data, shape.size(), shape.data(), owner};
}

static Plan planMask(std::vector<int64_t> code,
                     const std::vector<Bools> &arrays, int64_t queryLength,
                     int64_t keyLength, int64_t queryBlock, int64_t keyBlock) {
  std::vector<ArrayView> views;
  views.reserve(arrays.size());
  for (const Bools &array : arrays)
    views.push_back({const_cast<bool *>(array.data()),
                     DType::Bool,
                     {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                     {array.stride_ptr(), array.stride_ptr() + array.ndim()}});
  Mask mask(std::move(code), std::move(views));
  return checkWithoutGil(kLaunchError, [&] {
    return mask.plan(queryLength, keyLength, {queryBlock, keyBlock});
  });
}

static nb::list getRuns(const Plan &plan, int64_t row, int64_t head) {
  nb::list runs;
  for (const Run &run : plan.getRuns(row, head))
    runs.append(nb::make_tuple(run.begin, run.end, static_cast<int>(run.kind)));
  return runs;
}

static SnakeOrder walkSnake(int64_t rows, int64_t columns, int64_t minor,
                            int64_t width) {
  return checkWithoutGil(kLaunchError, [&] {
    return SnakeOrder::create(rows, columns, minor, width);
  });
}

void python::bindMasks(nb::module_ &parent) {
  nb::module_ module = parent.def_submodule("masks");
  module.def("plan", planMask).def("walk_snake", walkSnake);
  nb::class_<Plan>(module, "Plan")
      .def_prop_ro("shape",
                   [](const Plan &plan) {
                     return nb::make_tuple(plan.getNumHeads(),
                                           plan.getNumRows(),
                                           plan.getNumColumns());
                   })
      .def("get_runs", getRuns)
      .def("count",
           [](const Plan &plan, uint8_t kind) {
             return plan.count(static_cast<BlockKind>(kind));
           })
      .def("to_table",
           [](const Plan &plan) { return toNumPy<int8_t>(plan.toTable()); })
      .def("to_svg", &Plan::toSvg);
  nb::class_<SnakeOrder>(module, "SnakeOrder")
      .def("copy_cells",
           [](const SnakeOrder &order) {
             return toNumPy<int64_t>(Array::copyOf(order.getCells()));
           })
      .def("to_svg", &SnakeOrder::toSvg);
}
