"""Cases and references for schedules.mlir."""

import numpy as np

from .support.data import INT64_MAX, INT64_MIN
from .support.kernel import kernel, variants


def snake_cells(rows, columns, minor, width):
    """The cells of a planar snake, found by walking it."""
    minors, majors = (rows, columns) if minor == 0 else (columns, rows)
    cells = []
    for band, start in enumerate(range(0, minors, width)):
        for major in range(majors)[:: -1 if band % 2 else 1]:
            for along in range(start, min(start + width, minors)):
                cells.append((along, major) if minor == 0 else (major, along))
    return cells


# What JAX's planar_snake gives with width 2, for minor dimension 0 and then 1.
JAX_TABLES = {
    (3, 5): (
        [[0, 2, 4, 6, 8], [1, 3, 5, 7, 9], [14, 13, 12, 11, 10]],
        [[0, 1, 10, 11, 12], [2, 3, 8, 9, 13], [4, 5, 6, 7, 14]],
    ),
    (5, 3): (
        [[0, 2, 4], [1, 3, 5], [10, 8, 6], [11, 9, 7], [12, 13, 14]],
        [[0, 1, 14], [2, 3, 13], [4, 5, 12], [6, 7, 11], [8, 9, 10]],
    ),
}


@kernel(variants("width", 2, full=[1, 3, 100]), M=(3, 5, 6, 1, 0), N=(5, 3, 12, 1, 4))
def snake_tables(minor0, minor1, M, N, width):
    if width == 2 and (M, N) in JAX_TABLES:
        return JAX_TABLES[M, N]
    for minor, table in enumerate((minor0, minor1)):
        for step, cell in enumerate(snake_cells(M, N, minor, width)):
            table[cell] = step
    return minor0, minor1


@kernel(
    queries=[
        *[[14, 5, 3], [9, 3, 5], [15, 5, 3], [-1, 5, 3], [0, 0, 3], [0, 3, 0]],
        *[[1, -2, -3], [INT64_MAX, 5, 3], [INT64_MIN, 5, 3]],
    ]
)
def snake_queries(queries):
    cells = [
        dict(enumerate(snake_cells(rows, columns, 0, 2))).get(step, (0, 0))
        for step, rows, columns in queries
    ]
    return cells, (3, 2)


@kernel()
def snake_in_nd_loop():
    """What JAX's nd_loop gives."""
    return [6003, 9004, 8005, 7003]


@kernel(
    variants("width", 3, full=[1, 2, 100]),
    queries=[
        [rows, columns, workers]
        for rows, columns in [(5, 7), (6, 6), (8, 5), (2, 11), (1, 1), (0, 4), (-3, -2)]
        for workers in (1, 4, 7, 23, 41)
    ],
)
def snakes_along_steps(queries, width):
    def find(step, rows, columns, minor):
        cells = snake_cells(rows, columns, minor, width)
        return cells[step] if step < len(cells) else (0, 0)

    return np.array(
        [
            [find(s, m, n, 0) + find(s, m, n, 1) + find(s, s, n, 1) for s in range(40)]
            for m, n, _ in queries
        ]
    )


@kernel(
    variants("tiling", "", "tiling [2, 1, 3]"),
    A=(4, 2, 0, 2),
    B=(5, 1, 2, 1),
    C=(6, 3, 3, 3),
    P=(9, 11, 4, 3),
)
def nd_loop_visits(visits, carries, A, B, C, P, tiling):
    tile = (2, 1, 3) if tiling else (1, 1, 1)
    points = sorted(np.ndindex(A, B, C), key=lambda p: (*np.floor_divide(p, tile), *p))
    for worker in range(P - 2):
        share = points[worker :: P - 2]
        for done, point in enumerate(share):
            visits[point] = worker, done, len(share)
            carries[worker + 1] = 2 * carries[worker + 1] + point[2]
    return visits, carries


@kernel(M=(14, 1, 0), N=(83, 1, 2))
def one_program_per_worker(x, y):
    return x + y
