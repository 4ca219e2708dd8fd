"""Kernels that are `n` large in one respect.

Each function returns the IR of `@k(%x: in, %y: out)` on i32, an input, and the result.
"""

import numpy as np

ROW = np.arange(1, 9, dtype=np.int32)
TILE, REF = "tensor<8xi32>", "!kernel.ref<8xi32>"


def _kernel(body, shape="8", outside="", axes="", result_shape=None):
    return f"""kernel.func @k(%x: in [{shape}] i32, %y: out [{result_shape or shape}] i32) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
{outside}
kernel.grid ({axes}) {{
{body}
}}
}}"""


# 1, though the compiler cannot know.
_ONE = f"""%first = kernel.load %x[0] : {REF}
%one = arith.index_cast %first : i32 to index
%yes = arith.cmpi eq, %one, %c1 : index"""


def _sparse_shape(n):
    return [2 if i in (0, 1, n // 2, n - 1) else 1 for i in range(n)]


def rank(n):
    shape = _sparse_shape(n)
    tile = "x".join(map(str, shape)) + "xi32"
    turned = "x".join(map(str, shape[::-1])) + "xi32"
    kept = "x".join(map(str, shape[-2::-1])) + "xi32"
    body = f"""%t = kernel.load %x : !kernel.ref<{tile}>
%u = kernel.transpose %t {list(range(n))[::-1]} : tensor<{tile}> -> tensor<{turned}>
%s = kernel.reduce arith.addi %u over [0] : tensor<{turned}>
%b = kernel.broadcast %s dims {list(range(1, n))} : tensor<{kept}> -> tensor<{turned}>
%r = arith.muli %b, %u : tensor<{turned}>
kernel.store %r, %y : !kernel.ref<{turned}>"""
    ir = _kernel(body, str(shape)[1:-1], result_shape=str(shape[::-1])[1:-1])
    if n > 64:
        return ir, None, None
    x = np.arange(16, dtype=np.int32).reshape(shape)
    return ir, x, x.T * x.T.sum(0)


def _count_steps(n):
    """Adds `x` to `y` in each step but the first, which zeroes it."""
    lines = ["%sum0 = arith.addi %c0, %c0 : index"]
    lines += [f"%sum{i + 1} = arith.addi %sum{i}, %i{i} : index" for i in range(n)]
    return (
        "\n".join(lines)
        + f"""
%starts = arith.cmpi eq, %sum{n}, %c0 : index
scf.if %starts {{
  %zeros = arith.constant dense<0> : {TILE}
  kernel.store %zeros, %y : {REF}
}}
{_ADD}"""
    )


_ADD = f"""%old = kernel.load %y : {REF}
%row = kernel.load %x : {REF}
%new = arith.addi %old, %row : {TILE}
kernel.store %new, %y : {REF}"""


def _extents(n):
    return ["%one" if extent == 1 else "2" for extent in _sparse_shape(n)]


def grid_axes(n):
    axes = [f"%i{i} in {extent} sequential" for i, extent in enumerate(_extents(n))]
    return _kernel(_count_steps(n), outside=_ONE, axes=", ".join(axes)), ROW, 16 * ROW


def parallel_axes(n):
    axes = [f"%i{i} in {'8' if i == n - 1 else '%one'} parallel" for i in range(n)]
    body = f"""%at = arith.addi %i0, %i{n - 1} : index
%v = kernel.load %x[%at] : {REF}
kernel.store %v, %y[%at] : {REF}"""
    return _kernel(body, outside=_ONE, axes=", ".join(axes)), ROW, ROW


def undeclared_axes(n):
    ir, x, y = parallel_axes(n)
    return ir.replace(" parallel", ""), x, y


def loop_axes(n):
    indices = ", ".join(f"%i{i}" for i in range(n))
    body = f"""kernel.nd_loop ({indices}) in [{", ".join(_extents(n))}] worker %c0 of %c1 {{
{_count_steps(n)}
}}"""
    return _kernel(body, outside=_ONE), ROW, 16 * ROW


def _nest(n, opening, outside="", closing="}"):
    """`n` regions, the grid among them, that each run once."""
    lines = [f"%start = kernel.load %x : {REF}", f"kernel.store %start, %y : {REF}"]
    lines += [opening.replace("#", str(i)) for i in range(n - 1)]
    lines += [_ADD, *[closing] * (n - 1)]
    return _kernel("\n".join(lines), outside=f"{_ONE}\n{outside}"), ROW, 2 * ROW


def nested_loops(n):
    return _nest(n, "scf.for %i# = %c0 to %one step %c1 {")


def nested_branches(n):
    return _nest(
        n,
        f"""%v# = kernel.load %y[1] : {REF}
%is# = arith.cmpi sgt, %v#, %first : i32
scf.if %is# {{""",
    )


def nested_first_steps(n):
    """Each loop tests for its first step, which invites peeling."""
    return _nest(
        n,
        f"""scf.for %i# = %c0 to %one step %c1 {{
%is# = arith.cmpi eq, %i#, %c0 : index
scf.if %is# {{
  kernel.store %start, %y : {REF}
}}""",
    )


def nested_mask_loops(n):
    """Each loop applies its mask, which invites a copy of it for full blocks."""
    outside = """%mask = kernel.mask.causal
%plan = kernel.mask.plan %mask lengths [%one, %one] blocks [1, 8]
%wide = arith.constant dense<1> : tensor<1x8xi32>"""
    return _nest(
        n,
        """kernel.mask.for_each %i# in %plan row %c0 {
%m# = kernel.mask.apply %plan block [%c0, %i#] to %wide else %first : tensor<1x8xi32>
%v# = kernel.gather %m#[0, 0] : tensor<1x8xi32>
kernel.store %v#, %y[0] : """
        + REF,
        outside,
    )


def nested_dots(n):
    """Each loop loads an edge block for a dot, which invites pipelining it."""
    square = "tensor<16x16xi32>"
    return _nest(
        n,
        f"""scf.for %i# = %c0 to %one step %c1 {{
%w# = kernel.view %x[%i# for 16] padded : {REF}
%t# = kernel.load %w# : !kernel.ref<16xi32>
%b# = kernel.broadcast %t# dims [1] : tensor<16xi32> -> {square}
%d# = kernel.dot %b#, %b# transposed : {square}, {square} -> {square}
%g# = kernel.gather %d#[%i#, 0] : {square}
%is# = arith.cmpi sgt, %g#, %first : i32
kernel.assert %is#, "a sum of squares is small" : i1""",
    )


def nested_in_map(n):
    """Lanes part at every level, in loops that carry a value."""
    lines = [f"%row = kernel.load %x : {REF}"]
    lines += [f"%r = kernel.map (%v0 = %row) : {TILE} -> {TILE} {{"]
    for i in range(n - 2):
        lines += [
            f"%end{i} = arith.minsi %v{i}, %first : i32",
            f"%r{i} = scf.for %i{i} = %zero to %end{i} step %unit iter_args(%v{i + 1} = %v{i}) -> i32 : i32 {{",
        ]
    lines += [f"%r{n - 2} = arith.addi %v{n - 2}, %v0 : i32"]
    lines += [f"scf.yield %r{i} : i32\n}}" for i in range(n - 2, 0, -1)]
    lines += ["kernel.yield %r0 : i32\n}", f"kernel.store %r, %y : {REF}"]
    outside = _ONE + "\n%zero = arith.constant 0 : i32\n%unit = arith.constant 1 : i32"
    return _kernel("\n".join(lines), outside=outside), ROW, 2 * ROW


def views(n):
    lines = [f"%v0 = kernel.view %x[0 for 8] : {REF}"]
    lines += [
        f"%v{i} = kernel.view %v{i - 1}[%zero for 8] padded : {REF}"
        for i in range(1, n)
    ]
    lines += [f"%t = kernel.load %v{n - 1} : {REF}", f"kernel.store %t, %y : {REF}"]
    outside = _ONE + "\n%zero = arith.subi %one, %c1 : index"
    return _kernel("\n".join(lines), outside=outside), ROW, ROW


def _masked(lines, mask):
    """`mask` must be `k <= q + 1`."""
    outside = f"""{_ONE}
%c8 = arith.constant 8 : index
{lines}
%plan = kernel.mask.plan {mask} lengths [%c1, %c8] blocks [1, 8]"""
    body = f"""kernel.mask.for_each %j in %plan row %c0 {{
%row = kernel.load %x : {REF}
%t = kernel.reshape %row : {TILE} -> tensor<1x8xi32>
%m = kernel.mask.apply %plan block [%c0, %j] to %t else %first : tensor<1x8xi32>
%r = kernel.reshape %m : tensor<1x8xi32> -> {TILE}
kernel.store %r, %y : {REF}
}}"""
    return _kernel(body, outside=outside), ROW, np.where(ROW <= 2, ROW, 1)


def mask_depth(n):
    lines = ["%m0 = kernel.mask.causal offset %one", "%low = kernel.mask.causal"]
    lines += ["%high = kernel.mask.local right %c8"]
    lines += [
        f"%m{i} = kernel.mask.{'or' if i % 2 else 'and'} %m{i - 1}, {'%low' if i % 2 else '%high'}"
        for i in range(1, n)
    ]
    return _masked("\n".join(lines), f"%m{n - 1}")


def mask_parts(n):
    """A union of diagonals, of `n` parts or one fewer."""
    lines, masks = [], []
    for i in range((n + 1) // 2):
        lines += [
            f"%d{i} = arith.constant {2 * i if i > 1 else i} : index",
            f"%o{i} = arith.subi %one, %d{i} : index",
            f"%m{i} = kernel.mask.local left %c0 right %c0 offset %o{i}",
        ]
        masks.append(f"%m{i}")
    while len(masks) > 1:
        masks.append(f"%u{len(lines)}")
        lines.append(f"{masks[-1]} = kernel.mask.or {masks.pop(0)}, {masks.pop(0)}")
    return _masked("\n".join(lines), masks[0])


def shared_masks(n):
    """A short text for a mask of more than 2^n parts."""
    lines = ["%m0 = kernel.mask.causal offset %one", "%low = kernel.mask.causal"]
    for i in range(n):
        lines += [f"%u{i} = kernel.mask.or %m{i}, %low"]
        lines += [f"%m{i + 1} = kernel.mask.and %u{i}, %m{i}"]
    return _masked("\n".join(lines), f"%m{n}")


def tile(n):
    """`n` is rounded up to whole rows."""
    rows = f"tensor<{-(-n // 128)}x128xi8>"
    body = f"""%t = kernel.iota 1 : {rows}
%far = arith.constant {n} : index
%last = arith.subi %far, %one : index
%byte = kernel.gather %t[%last, %last] : {rows}
%top = arith.extui %byte : i8 to i32
%r = kernel.broadcast %top : i32 -> {TILE}
kernel.store %r, %y : {REF}"""
    return _kernel(body, outside=_ONE), ROW, np.full(8, 127)


def scratch(n):
    ref = f"!kernel.ref<{n}xi8>"
    body = f"""%s = kernel.scratch : {ref}
%n = arith.constant {n} : index
%last = arith.subi %n, %one : index
%row = kernel.load %x : {REF}
%bytes = arith.trunci %row : {TILE} to tensor<8xi8>
%end = kernel.view %s[{n - 8} for 8] : {ref}
kernel.store %bytes, %end : !kernel.ref<8xi8>
%byte = kernel.load %s[%last] : {ref}
%top = arith.extsi %byte : i8 to i32
%r = kernel.broadcast %top : i32 -> {TILE}
kernel.store %r, %y : {REF}"""
    return _kernel(body, outside=_ONE), ROW, np.full(8, 8)


def launch_words(n):
    """The two arrays take four of them."""
    outside = "\n".join(f"%t{i} = kernel.temporary : {REF}" for i in range(n - 4))
    body = f"""%row = kernel.load %x : {REF}
kernel.store %row, %t0 : {REF}
%back = kernel.load %t0 : {REF}
kernel.store %back, %y : {REF}"""
    return _kernel(body, outside=outside), ROW, ROW


# These return only the IR.


def temporary(n):
    ref = f"!kernel.ref<{n}xi32>"
    body = f"""kernel.store %first, %kept[%one] : {ref}
%v = kernel.load %kept[1] : {ref}
kernel.store %v, %y[0] : {REF}"""
    return _kernel(body, outside=f"{_ONE}\n%kept = kernel.temporary : {ref}")


def programs(n):
    """`n` by `n` of them."""
    body = f"%old = kernel.atomic exchange %first, %y[0] : {REF}"
    return _kernel(body, outside=_ONE, axes=f"%i in {n} parallel, %j in {n} parallel")
