"""Compiled CPU code at the ends of its arrays, on each level that the host has."""

import numpy as np
import pytest
from package_support import DTYPES, before_a_hole

import kernelc
import tools
from kernelc import ops


@pytest.fixture(params=tools.runnable_cpu_levels(), ids=lambda level: level.name)
def build(request, tmp_path):
    def build(text):
        source = tmp_path / "kernel.mlir"
        source.write_text(text)
        return kernelc.load(request.param.compile(source, tmp_path / "kernel.kmod")).f

    return build


@pytest.mark.parametrize(
    "wide, narrow, width",
    [("f32", "bf16", 33), ("i32", "i16", 17), ("i16", "i8", 65), ("i64", "i32", 17)],
)
def test_a_last_lane_is_stored_in_its_narrow_type(wide, narrow, width, build):
    kernel = build(f"""
        kernel.func @f(%x: in [{width}] {wide}, %y: out [{width}] {narrow}) {{
          kernel.grid () {{
            %v = kernel.load %x : !kernel.ref<{width}x{wide}>
            %w = arith.trunc{wide[0]} %v : tensor<{width}x{wide}> to tensor<{width}x{narrow}>
            kernel.store %w, %y : !kernel.ref<{width}x{narrow}>
          }}
        }}""")
    y = np.full(width + 8, 7, DTYPES[narrow])
    kernel(np.ones(width, DTYPES[wide]), out=y[:width])
    assert y.tolist() == [1] * width + [7] * 8


@pytest.mark.parametrize("element", ["i8", "i16", "i32"])
@pytest.mark.parametrize("step", [1, 3])
def test_a_branch_of_a_map_touches_only_its_lanes(element, step, build):
    kernel = build(f"""
        kernel.func @f(%wanted: in [96] i32, %x: in [N] {element}, %y: inout [N] {element}) {{
          kernel.grid () {{
            %zero = arith.constant 0 : i32
            %step = arith.constant {step} : index
            %flags = kernel.load %wanted : !kernel.ref<96xi32>
            %lanes = kernel.iota 0 : tensor<96xindex>
            kernel.map (%flag = %flags, %lane = %lanes) : tensor<96xi32>, tensor<96xindex> {{
              %is_wanted = arith.cmpi ne, %flag, %zero : i32
              scf.if %is_wanted {{
                %i = arith.muli %lane, %step : index
                %value = kernel.load %x[%i] : !kernel.ref<?x{element}>
                kernel.store %value, %y[%i] : !kernel.ref<?x{element}>
              }}
              kernel.yield
            }}
          }}
        }}""")
    # Vectors with every lane on, with none, with all but one, and past the end.
    wanted = np.repeat(np.int32([1, 0, 1, 1, 1, 0]), 16)
    wanted[[32, 63, 77, 78, 79]] = 0
    x = (np.arange(76 * step + 1) % 100 + 1).astype(DTYPES[element])
    y, want = before_a_hole(np.zeros_like(x)), np.zeros_like(x)
    kernel(wanted, before_a_hole(x), y)
    moved = step * np.flatnonzero(wanted)
    want[moved] = x[moved]
    np.testing.assert_array_equal(y, want)


@pytest.mark.parametrize("element", ["f32", "bf16"])
def test_an_operand_that_is_read_in_place_ends_in_zeros(element, build):
    kernel = build(f"""
        kernel.func @f(%a: in [2, 8] {element}, %b: in [8, N] {element}, %c: out [2, 300] f32) {{
          kernel.grid () {{
            %y = kernel.view %b[0 for 8, 0 for 300] padded : !kernel.ref<8x?x{element}>
            %lhs = kernel.load %a : !kernel.ref<2x8x{element}>
            %rhs = kernel.load %y : !kernel.ref<8x300x{element}>
            %sums = kernel.dot %lhs, %rhs
                : tensor<2x8x{element}>, tensor<8x300x{element}> -> tensor<2x300xf32>
            kernel.store %sums, %c : !kernel.ref<2x300xf32>
          }}
        }}""")
    rng = np.random.default_rng(0)
    a = rng.integers(1, 9, (2, 8)).astype(DTYPES[element])
    for width in 1, 16, 97, 192, 299, 300:
        b = rng.integers(1, 9, (8, width)).astype(DTYPES[element])
        want = np.pad(a.astype(float) @ b.astype(float), [(0, 0), (0, 300 - width)])
        np.testing.assert_array_equal(kernel(a, before_a_hole(b)), want)


@pytest.mark.parametrize("rows", [1, 16])
def test_a_thin_product_of_odd_width(rows):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-8, 9, s).astype(np.float32) for s in [(rows, 24), (24, 771)])
    np.testing.assert_array_equal(ops.matmul(a, before_a_hole(b)), a @ b)


@pytest.mark.parametrize("operands", ["%a, %b", "%b, %a"])
def test_a_long_sum_does_not_drift(operands, build):
    kernel = build(f"""
        kernel.func @f(%x: in [N] f32, %y: out [] f32) {{
          kernel.grid () {{
            %row = kernel.view %x[0 for 200001] padded : !kernel.ref<?xf32>
            %terms = kernel.load %row : !kernel.ref<200001xf32>
            %sum = kernel.reduce %terms over [0] : tensor<200001xf32> (%a, %b) {{
              %both = arith.addf {operands} : f32
              kernel.yield %both : f32
            }}
            kernel.store %sum, %y : !kernel.ref<f32>
          }}
        }}""")
    for length in 1, 4095, 4096, 4097, 99_999, 200_001:
        counts = np.arange(length, dtype=np.float32) % 7
        assert kernel(before_a_hole(counts)) == counts.sum()
        equal = np.full(length, 0.1, np.float32)
        np.testing.assert_allclose(kernel(equal), equal.sum(dtype=float), rtol=3e-6)
    assert np.signbit(kernel(np.full(200_001, -0.0, np.float32)))


@pytest.mark.parametrize(
    "use, want",
    [
        ("kernel.reshape %sums : {sums} -> {turned}", lambda c: c.reshape(512, 7)),
        ("kernel.transpose %sums [1, 0] : {sums} -> {turned}", lambda c: c.T),
    ],
    ids=["reshape", "transpose"],
)
def test_sums_whose_rows_lie_a_power_of_two_apart(use, want, build):
    sums, turned = "tensor<7x512xf32>", "tensor<512x7xf32>"
    kernel = build(f"""
        kernel.func @f(%a: in [7, 8] f32, %b: in [8, 512] f32, %c: out [512, 7] f32) {{
          kernel.grid () {{
            %lhs = kernel.load %a : !kernel.ref<7x8xf32>
            %rhs = kernel.load %b : !kernel.ref<8x512xf32>
            %sums = kernel.dot %lhs, %rhs : tensor<7x8xf32>, tensor<8x512xf32> -> {sums}
            %used = {use.format(sums=sums, turned=turned)}
            kernel.store %used, %c : !kernel.ref<512x7xf32>
          }}
        }}""")
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-8, 9, s).astype(np.float32) for s in [(7, 8), (8, 512)])
    np.testing.assert_array_equal(kernel(a, b), want(a @ b))
