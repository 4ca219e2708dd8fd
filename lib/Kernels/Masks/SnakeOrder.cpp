//===- SnakeOrder.cpp - The cells of a snake, from the op itself ----------===//

#include "Kernels/SnakeOrder.h"

#include "../Checks.h"
#include "../Launcher.h"

using namespace kernelc;
using masks::SnakeOrder;

static constexpr int64_t kMaxExtent = int64_t{1} << 30;

namespace {
struct SnakeConfig {
  int64_t minor;
  int64_t width;

  auto operator<=>(const SnakeConfig &) const = default;
};
} // namespace

static Expected<KernelSource> buildSnake(const SnakeConfig &config) {
  using namespace builder;
  Kernel k("snake_order");
  Ref cells = k.output("cells", {"STEPS", 2}, DType::I64);
  Value rows = ops::declareNumber(k, "rows");
  Value columns = ops::declareNumber(k, "columns");
  k.grid({parallel(k.size("STEPS"))}, [&](Value step) {
    auto [row, column] =
        k.planarSnake(step, rows, columns, {config.minor, config.width});
    store(cells, convert(row, DType::I64), {step, 0});
    store(cells, convert(column, DType::I64), {step, 1});
  });
  return k.finish();
}

Expected<SnakeOrder> SnakeOrder::create(int64_t rows, int64_t columns,
                                        int64_t minor, int64_t width) {
  auto blame = [](const Error &error) {
    return Error{"snake_order: " + error.message};
  };
  if (Status status =
          ops::firstError({ops::checkRange("rows", rows, 0, kMaxExtent),
                           ops::checkRange("columns", columns, 0, kMaxExtent),
                           ops::checkRange("minor", minor, 0, 1),
                           ops::checkRange("width", width, 1, kMaxExtent)});
      !status)
    return blame(status.error());
  Expected<Array> cells = Array::zeros(DType::I64, {rows * columns, 2});
  if (!cells)
    return blame(cells.error());
  LaunchOptions options;
  auto launcher = ops::Launcher::create(Device::Cpu, {}, options, nullptr);
  if (!launcher)
    return blame(launcher.error());
  if (Status status = launcher->launch<buildSnake>(
          SnakeConfig{minor, width},
          {cells->getView(), launcher->passNumber(rows),
           launcher->passNumber(columns)});
      !status)
    return blame(status.error());
  return SnakeOrder(rows, columns, std::move(*cells));
}
