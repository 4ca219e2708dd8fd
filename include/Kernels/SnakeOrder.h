//===- SnakeOrder.h - The walk of `kernel.planar_snake` ---------*- C++ -*-===//

#ifndef KERNELC_KERNELS_SNAKEORDER_H
#define KERNELC_KERNELS_SNAKEORDER_H

#include "Runtime/Array.h"

namespace kernelc::masks {

/// The order in which a grid with a snake order visits its cells.
class SnakeOrder {
public:
  /// Dimension `minor` is cut into bands `width` wide.
  static Expected<SnakeOrder> create(int64_t rows, int64_t columns,
                                     int64_t minor, int64_t width);

  /// The row and the column of each step, as `I64` [steps, 2].
  const ArrayView &getCells() const { return cells.getView(); }
  std::string toSvg() const;

private:
  SnakeOrder(int64_t rows, int64_t columns, Array cells)
      : rows(rows), columns(columns), cells(std::move(cells)) {}

  int64_t rows;
  int64_t columns;
  Array cells;
};

} // namespace kernelc::masks

#endif // KERNELC_KERNELS_SNAKEORDER_H
