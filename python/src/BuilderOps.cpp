//===- BuilderOps.cpp - The builder's ops without regions -----------------===//

#include "BuilderSupport.h"

namespace nb = nanobind;
using namespace nb::literals;
using namespace kernelc::builder;

namespace kernelc::python {

using Name = std::string_view;

static Value makeDense(Builder &b, nb::handle data, Name dtype,
                       const Shape &shape) {
  DType type = parseDType(b, dtype);
  Py_buffer buffer;
  if (PyObject_GetBuffer(data.ptr(), &buffer, PyBUF_SIMPLE) != 0)
    throw nb::python_error();
  std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> release(
      &buffer, PyBuffer_Release);
  return b.denseConstant({static_cast<const std::byte *>(buffer.buf),
                          static_cast<size_t>(buffer.len)},
                         type, shape);
}

static Value applyByName(Builder &b, Name name, const nb::args &arguments) {
  Operands operands;
  if (!nb::try_cast(arguments, operands))
    nb::raise_type_error("operands must be values or numbers, but got %s",
                         nb::repr(arguments).c_str());
  return b.apply(parseElementwise(b, name), operands);
}

static void bindArithmetic(BuilderMethods def) {
  def(
      "constant",
      [](Builder &b, const Operand &value, Name dtype, const Shape &shape) {
        return b.constant(value, parseDType(b, dtype), shape);
      },
      "value"_a, "dtype"_a, "shape"_a = nb::tuple());
  def("dense", makeDense, "data"_a, "dtype"_a, "shape"_a);
  def("apply", applyByName, "name"_a, "operands"_a);
  def(
      "select",
      [](Builder &b, const Operand &condition, const Operand &x,
         const Operand &y) { return b.select(condition, x, y); },
      "condition"_a, "if_true"_a, "if_false"_a);
  def(
      "convert",
      [](Builder &b, const Operand &value, Name dtype) {
        return b.convert(value, parseDType(b, dtype));
      },
      "value"_a, "dtype"_a);
  def(
      "bitcast",
      [](Builder &b, const Value &value, Name dtype) {
        return b.bitcast(value, parseDType(b, dtype));
      },
      "value"_a, "dtype"_a);
  def(
      "dot",
      [](Builder &b, const Value &lhs, const Value &rhs,
         std::optional<Name> dtype, const Operand &acc, bool transposeLhs,
         bool transposeRhs, bool tf32) {
        DotOptions options{{}, {}, transposeLhs, transposeRhs, tf32};
        if (acc.getValue())
          options.acc = *acc.getValue();
        else if (acc.isPresent())
          refuse(b, "the accumulator must be a value");
        if (dtype)
          options.dtype = parseDType(b, *dtype);
        return b.dot(lhs, rhs, options);
      },
      "lhs"_a, "rhs"_a, "dtype"_a = nb::none(), nb::kw_only(),
      "acc"_a = nb::none(), "transpose_lhs"_a = false,
      "transpose_rhs"_a = false, "tf32"_a = false);
  def(
      "argmax",
      [](Builder &b, const Value &value, int64_t dim, Name dtype) {
        return b.argmax(value, dim, parseDType(b, dtype));
      },
      "value"_a, "dim"_a, "dtype"_a = "i32");
  def(
      "argmin",
      [](Builder &b, const Value &value, int64_t dim, Name dtype) {
        return b.argmin(value, dim, parseDType(b, dtype));
      },
      "value"_a, "dim"_a, "dtype"_a = "i32");
  def("num_workers", [](Builder &b) { return b.numWorkers(); });
  def(
      "planar_snake",
      [](Builder &b, const Operand &step, const Operand &rows,
         const Operand &columns, int64_t minor, int64_t width) {
        return b.planarSnake(step, rows, columns, {minor, width});
      },
      "step"_a, "rows"_a, "columns"_a, "minor"_a, "width"_a);
}

static void bindShapes(BuilderMethods def) {
  def(
      "iota",
      [](Builder &b, const Shape &shape, int64_t dim, Name dtype) {
        return b.iota(shape, dim, parseDType(b, dtype));
      },
      "shape"_a, "dim"_a, "dtype"_a);
  def(
      "broadcast",
      [](Builder &b, const Operand &value, const Shape &shape,
         const std::optional<Shape> &dims) {
        return b.broadcast(value, shape, dims);
      },
      "value"_a, "shape"_a, "dims"_a = nb::none());
  def(
      "reshape",
      [](Builder &b, const Value &value, const Shape &shape) {
        return b.reshape(value, shape);
      },
      "value"_a, "shape"_a);
  def(
      "transpose",
      [](Builder &b, const Value &value, const Shape &permutation) {
        return b.transpose(value, permutation);
      },
      "value"_a, "permutation"_a);
  def(
      "slice",
      [](Builder &b, const Value &value, const Operands &offsets,
         const Shape &shape, const std::optional<Shape> &steps) {
        return b.slice(value, offsets, shape, steps.value_or(Shape()));
      },
      "value"_a, "offsets"_a, "shape"_a, "steps"_a = nb::none());
  def(
      "update_slice",
      [](Builder &b, const Value &target, const Value &update,
         const Operands &offsets) {
        return b.updateSlice(target, update, offsets);
      },
      "target"_a, "update"_a, "offsets"_a);
  def(
      "concatenate",
      [](Builder &b, const Values &values, int64_t dim) {
        return b.concatenate(values, dim);
      },
      "values"_a, "dim"_a);
  def(
      "gather",
      [](Builder &b, const Value &value, const Operands &indices) {
        return b.gather(value, indices);
      },
      "value"_a, "indices"_a);
}

using ViewEntry = std::variant<Operand, std::tuple<Operand, Operand, int64_t>>;

static Ref makeView(Builder &b, const Ref &ref,
                    const std::vector<ViewEntry> &entries, bool padded) {
  std::vector<ViewDim> dims;
  for (const ViewEntry &entry : entries) {
    const auto *position = std::get_if<Operand>(&entry);
    dims.push_back(position
                       ? ViewDim(*position, {}, 1)
                       : std::make_from_tuple<ViewDim>(std::get<1>(entry)));
  }
  return b.view(ref, dims, padded);
}

static void bindMemory(BuilderMethods def) {
  auto indices = "indices"_a = nb::tuple();
  auto mask = "mask"_a = nb::none();
  def(
      "scratch",
      [](Builder &b, const Shape &shape, Name dtype) {
        return b.scratch(shape, parseDType(b, dtype));
      },
      "shape"_a, "dtype"_a);
  def(
      "temporary",
      [](Builder &b, const Operands &shape, Name dtype) {
        return b.temporary(shape, parseDType(b, dtype));
      },
      "shape"_a, "dtype"_a);
  def(
      "dim",
      [](Builder &b, const Ref &ref, int64_t dim) { return b.dim(ref, dim); },
      "ref"_a, "dim"_a);
  def("view", makeView, "ref"_a, "dims"_a, "padded"_a = false);
  def(
      "load",
      [](Builder &b, const Ref &ref, const Operands &indices,
         const Operand &mask,
         const Operand &other) { return b.load(ref, indices, mask, other); },
      "ref"_a, indices, mask, "other"_a = nb::none());
  def(
      "store",
      [](Builder &b, const Ref &ref, const Operand &value,
         const Operands &indices,
         const Operand &mask) { b.store(ref, value, indices, mask); },
      "ref"_a, "value"_a, indices, mask);
  def(
      "atomic",
      [](Builder &b, Name kind, const Ref &ref, const Operand &value,
         const Operands &indices, const Operand &mask) {
        auto update = parseChoice<Atomic>(
            b, kind, {"add", "min", "max", "and", "or", "xor", "exchange"},
            "an atomic update");
        return b.atomic(update, ref, value, indices, mask);
      },
      "kind"_a, "ref"_a, "value"_a, indices, mask);
  def(
      "atomic_cas",
      [](Builder &b, const Ref &ref, const Operand &expected,
         const Operand &value, const Operands &indices, const Operand &mask) {
        return b.atomicCas(ref, expected, value, indices, mask);
      },
      "ref"_a, "expected"_a, "value"_a, indices, mask);
  def(
      "copy",
      [](Builder &b, const Ref &source, const Ref &target) {
        b.copy(source, target);
      },
      "source"_a, "target"_a);
}

static void bindMasks(BuilderMethods def) {
  def("mask_full", [](Builder &b) { return b.fullMask(); });
  def(
      "mask_causal",
      [](Builder &b, const Operand &offset) { return b.causalMask(offset); },
      "offset"_a = nb::none());
  def(
      "mask_local",
      [](Builder &b, const Operand &left, const Operand &right,
         const Operand &offset) { return b.localMask(left, right, offset); },
      "left"_a.none(), "right"_a.none(), "offset"_a = nb::none());
  def(
      "mask_chunked_causal",
      [](Builder &b, const Operand &size) { return b.chunkedCausalMask(size); },
      "size"_a);
  def(
      "mask_dense",
      [](Builder &b, const Ref &array) { return b.denseMask(array); },
      "array"_a);
  def(
      "mask_segments",
      [](Builder &b, const Ref &queryIds, const Ref &keyIds) {
        return b.segmentMask(queryIds, keyIds);
      },
      "query_ids"_a, "key_ids"_a);
  def(
      "mask_and",
      [](Builder &b, const Mask &lhs, const Mask &rhs) {
        return b.intersectMasks(lhs, rhs);
      },
      "lhs"_a, "rhs"_a);
  def(
      "mask_or",
      [](Builder &b, const Mask &lhs, const Mask &rhs) {
        return b.uniteMasks(lhs, rhs);
      },
      "lhs"_a, "rhs"_a);
  def(
      "mask_per_head",
      [](Builder &b, const std::vector<Mask> &masks) {
        return b.perHeadMask(masks);
      },
      "masks"_a);
  def(
      "mask_plan",
      [](Builder &b, const Mask &mask, const Operand &queryLength,
         const Operand &keyLength, int64_t queryBlock, int64_t keyBlock) {
        return b.planMask(mask, queryLength, keyLength, queryBlock, keyBlock);
      },
      "mask"_a, "query_length"_a, "key_length"_a, "query_block"_a,
      "key_block"_a);
  def(
      "mask_classify",
      [](Builder &b, const Plan &plan, const Operand &row,
         const Operand &column, const Operand &head) {
        return b.classifyBlock(plan, {row, column, head});
      },
      "plan"_a, "row"_a, "column"_a, "head"_a = nb::none());
  def(
      "mask_apply",
      [](Builder &b, const Plan &plan, const Operand &row,
         const Operand &column, const Value &tile, const Operand &fill,
         const Operand &head, bool transposed) {
        return b.applyMask(plan, {row, column, head}, tile, fill, transposed);
      },
      "plan"_a, "row"_a, "column"_a, "tile"_a, "fill"_a, "head"_a = nb::none(),
      "transposed"_a = false);
}

static void bindReports(BuilderMethods def) {
  def(
      "print",
      [](Builder &b, Name format, const Operands &values) {
        b.print(format, values);
      },
      "format"_a, "values"_a = nb::tuple());
  def(
      "check",
      [](Builder &b, const Operand &condition, Name message) {
        b.check(condition, message);
      },
      "condition"_a, "message"_a);
  def(
      "trace_value",
      [](Builder &b, Name label, const Operand &value) {
        b.traceValue(label, value);
      },
      "label"_a, "value"_a);
}

void bindBuilderOps(BuilderMethods def) {
  bindArithmetic(def);
  bindShapes(def);
  bindMemory(def);
  bindMasks(def);
  bindReports(def);
}

} // namespace kernelc::python
