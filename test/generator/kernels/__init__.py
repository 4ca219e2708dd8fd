"""Random valid kernels, with arguments on which they have one right answer."""

from dataclasses import dataclass

# Importing these adds their rules to the grammar.
from . import control, dots, elementwise, loads, masks, reductions, shapes  # noqa: F401
from .choices import Choices
from .grids import reveal_temporaries, write_grid
from .scope import Kernel, Style
from .stores import ASSERT_MESSAGE

__all__ = ["ASSERT_MESSAGE", "Case", "generate", "replay"]

SMALL_EXTENTS = (
    2,
    3,
    4,
    5,
    7,
    8,
    12,
    16,
    17,
    24,
    31,
    32,
    33,
    48,
    64,
    83,
    96,
    128,
    130,
    256,
)
# The rows, columns and depth of dots. Most suit the tensor cores.
DOT_EXTENTS = (
    {1: 0.4, 6: 0.5, 16: 1, 32: 1, 50: 0.5, 64: 7, 128: 7, 192: 0.7, 256: 0.5},
    {1: 0.2, 8: 0.5, 16: 2, 24: 0.5, 32: 3, 48: 1, 64: 4, 70: 0.4, 96: 0.7, 128: 2},
    {7: 0.3, 8: 0.5, 16: 2, 24: 0.4, 32: 4, 48: 0.5, 64: 4, 128: 1},
)
# These make tiles that a GPU must loop over, and that leave a CPU's first cache.
LARGE_EXTENTS = ((3, 40, 190, 256), (5, 200, 257, 1024), (2, 9, 9000, 33000))


@dataclass
class Case:
    text: str
    arguments: list
    # The value of each named size.
    sizes: dict
    # What `replay` takes to make it again.
    choices: dict


def choose_style(c):
    name = c.pick("style", {"small": 14, "dots": 5, "large": 0.6})
    has_dots = name == "dots"
    is_crowded = c.chance("crowded", {"small": 0.02, "dots": 0.1, "large": 0}[name])
    if c.chance("tame", 0.55 * has_dots):
        c.favour_the_usual()
    if is_crowded:
        options = (
            ({16: 1, 64: 3}, (16, 32), (16, 32))
            if has_dots
            else [SMALL_EXTENTS[:8]] * 3
        )
        most_elements, most_runs = (2048 if has_dots else 128), 600
    else:
        options, most_elements, most_runs = {
            "small": ([SMALL_EXTENTS] * 3, 2500, 100),
            "dots": (DOT_EXTENTS, 32768, 36),
            "large": (LARGE_EXTENTS, 70000, 4),
        }[name]
    is_strided = c.chance("strided", 0.08 if has_dots else 0.2)
    return Style(
        extents=tuple(c.pick(f"extent {i}", each) for i, each in enumerate(options)),
        most_elements=most_elements,
        most_runs=most_runs,
        most_work=600_000 if has_dots else max(most_elements, 25_000),
        favours_dots=has_dots,
        is_crowded=is_crowded,
        is_aligned=c.chance("aligned", (0.9 if has_dots else 0.5) * (not is_strided)),
        is_strided=is_strided,
    )


def build(c):
    kernel = Kernel(choose_style(c))
    num_grids = c.pick("most grids", {1: 8, 2: 3, 3: 1})
    for each in c.several("grids", 1, num_grids):
        # Each grid has room for ops of its own.
        kernel.num_ops //= 3
        write_grid(kernel, each)
    reveal_temporaries(kernel, c)
    sizes = {name: size for size, name in kernel.size_names.items()}
    return Case(kernel.print(), kernel.arguments, sizes, c.taken)


def generate(seed):
    return build(Choices.from_seed(seed))


def replay(choices):
    return build(Choices(choices))
