//===- Drawings.cpp - Plans and snake orders as SVG -----------------------===//
//
// A grid is drawn in units of one cell, and scaled into place.
//
//===----------------------------------------------------------------------===//

#include "../../Runtime/Support.h"
#include "Kernels/Masks.h"
#include "Kernels/SnakeOrder.h"

#include <algorithm>
#include <sstream>

using namespace kernelc;
using namespace kernelc::masks;

// In pixels.
static constexpr double kMargin = 12;
static constexpr double kLineHeight = 20;
static constexpr double kLargestCell = 32;
static constexpr double kLargestGrid = 480;
static constexpr double kLeastRuledCell = 5;
static constexpr double kLeastNumberedCell = 24;
static constexpr double kLeastWidth = 420;

static constexpr int64_t kHeadsAcross = 4;

static constexpr const char *kEmptyColour = "#eceff3";
static constexpr const char *kPartialColour = "#f2a541";
static constexpr const char *kFullColour = "#2b6cb0";

namespace {

struct Grid {
  Grid(int64_t rows, int64_t columns, double largest)
      : rows(rows), columns(columns),
        cell(std::min(kLargestCell,
                      largest / std::max<int64_t>({rows, columns, 1}))) {}

  double getWidth() const { return columns * cell; }
  double getHeight() const { return rows * cell; }

  int64_t rows, columns;
  double cell;
};

class Drawing {
public:
  /// The size is that of the contents, below the title.
  Drawing(double width, double height, const std::string &title) {
    out.imbue(std::locale::classic());
    width = std::max(width, kLeastWidth) + 2 * kMargin;
    height += kLineHeight + 2 * kMargin;
    out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width
        << "' height='" << height << "' viewBox='" << -kMargin << ' '
        << -kMargin - kLineHeight << ' ' << width << ' ' << height
        << "' font-family='sans-serif' font-size='12'>\n<title>" << title
        << "</title>\n";
    addRectangle(-kMargin, -kMargin - kLineHeight, width, height, "white");
    addText(0, -kLineHeight, title);
  }

  void addRectangle(double x, double y, double width, double height,
                    const char *colour) {
    out << "<rect x='" << x << "' y='" << y << "' width='" << width
        << "' height='" << height << "' fill='" << colour << "'/>\n";
  }
  /// `y` is the top of the line.
  void addText(double x, double y, const std::string &text) {
    out << "<text x='" << x << "' y='" << y + 12 << "'>" << text << "</text>\n";
  }
  /// Until `endGrid`, coordinates count cells.
  void beginGrid(double x, double y, const Grid &grid) {
    addRectangle(x, y, grid.getWidth(), grid.getHeight(), kEmptyColour);
    out << "<g transform='translate(" << x << ' ' << y << ") scale("
        << grid.cell << ")'>\n";
  }
  void addRules(const Grid &grid) {
    if (grid.cell < kLeastRuledCell)
      return;
    out << "<path stroke='white' stroke-width='" << 1 / grid.cell << "' d='";
    for (int64_t row = 1; row < grid.rows; ++row)
      out << "M0 " << row << 'h' << grid.columns;
    for (int64_t column = 1; column < grid.columns; ++column)
      out << 'M' << column << " 0v" << grid.rows;
    out << "'/>\n";
  }
  void endGrid() { out << "</g>\n"; }
  std::string finish() const { return out.str() + "</svg>\n"; }

  std::ostringstream out;
};

struct Paint {
  BlockKind kind;
  const char *name;
  const char *colour;
};

} // namespace

static constexpr Paint kPaints[] = {
    {BlockKind::Full, "full", kFullColour},
    {BlockKind::Partial, "partial", kPartialColour},
    {BlockKind::Empty, "empty", kEmptyColour}};

static std::string describeSize(int64_t rows, int64_t columns) {
  return std::to_string(rows) + " × " + std::to_string(columns);
}

static void addRuns(Drawing &drawing, const Plan &plan, int64_t head,
                    const Paint &paint) {
  drawing.out << "<path class='" << paint.name << "' fill='" << paint.colour
              << "' d='";
  for (int64_t row = 0; row < plan.getNumRows(); ++row)
    for (const Run &run : plan.getRuns(row, head))
      if (run.kind == paint.kind)
        drawing.out << 'M' << run.begin << ' ' << row << 'H' << run.end << "v1H"
                    << run.begin << 'z';
  drawing.out << "'/>\n";
}

std::string Plan::toSvg() const {
  bool hasHeads = numHeads > 1;
  Grid grid(numRows, numColumns, hasHeads ? kLargestGrid / 2.5 : kLargestGrid);
  double label = hasHeads ? kLineHeight : 0;
  double stepX = std::max(grid.getWidth(), 3 * kLineHeight) + kMargin;
  double stepY = label + grid.getHeight() + kMargin;
  int64_t lines = divideUp(numHeads, kHeadsAcross);
  double bottom = lines * stepY;
  Drawing drawing(
      std::min(numHeads, kHeadsAcross) * stepX - kMargin, bottom + kMargin,
      describeSize(numRows, numColumns) + " blocks: queries down, keys across");

  for (int64_t head = 0; head < numHeads; ++head) {
    int64_t line = head / kHeadsAcross;
    double x = head % kHeadsAcross * stepX, y = line * stepY;
    if (hasHeads)
      drawing.addText(x, y, "head " + std::to_string(head));
    drawing.beginGrid(x, y + label, grid);
    for (const Paint &paint : kPaints)
      if (paint.kind != BlockKind::Empty)
        addRuns(drawing, *this, head, paint);
    drawing.addRules(grid);
    drawing.endGrid();
  }

  for (double x = 0; const Paint &paint : kPaints) {
    drawing.addRectangle(x, bottom + 2, kMargin, kMargin, paint.colour);
    drawing.addText(x + 1.5 * kMargin, bottom,
                    std::to_string(count(paint.kind)) + " " + paint.name);
    x += kLeastWidth / std::size(kPaints);
  }
  return drawing.finish();
}

std::string SnakeOrder::toSvg() const {
  Grid grid(rows, columns, kLargestGrid);
  Drawing drawing(grid.getWidth(), grid.getHeight(),
                  "A snake over " + describeSize(rows, columns) + " cells");
  drawing.beginGrid(0, 0, grid);
  drawing.addRules(grid);

  const auto *cell = static_cast<const int64_t *>(getCells().data);
  int64_t steps = rows * columns;
  std::ostream &out = drawing.out;
  out << "<g transform='translate(0.5 0.5)' font-size='0.36' "
         "text-anchor='middle'>\n<polyline fill='none' stroke='"
      << kFullColour << "' stroke-width='0.1' stroke-linejoin='round' points='";
  for (int64_t step = 0; step < steps; ++step)
    out << cell[2 * step + 1] << ',' << cell[2 * step] << ' ';
  out << "'/>\n";

  // Where numbers would not fit, only the start is marked.
  bool isNumbered = grid.cell >= kLeastNumberedCell;
  for (int64_t step = 0; step < steps && (isNumbered || step == 0); ++step) {
    int64_t y = cell[2 * step], x = cell[2 * step + 1];
    out << "<circle cx='" << x << "' cy='" << y << "' r='0.33' fill='"
        << (step == 0 ? kPartialColour : "white") << "'/>";
    if (isNumbered)
      out << "<text x='" << x << "' y='" << y << "' dy='0.13'>" << step
          << "</text>";
    out << '\n';
  }
  out << "</g>\n";
  drawing.endGrid();
  return drawing.finish();
}
