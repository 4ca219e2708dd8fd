"""The library under PyTorch."""

import ctypes

import cuda_support
import numpy as np
import ops_reference as reference
import pytest
import torch
from library_support import (
    BF16,
    assert_close,
    normal,
    read_only,
    to_torch,
    wide,
)
from package_support import run_python
from torch.nn import functional

import kernelc
from kernelc import ops
from kernelc.ops import _op, _torch


def network(x, matrix, weight, bias, device=None):
    x = ops.layer_norm(x, weight, bias, device=device)
    x = ops.rms_norm(ops.matmul(x, matrix.T, device=device), weight, eps=0.1)
    return ops.softmax(x, device=device)


def plain_network(x, matrix, weight, bias):
    x = functional.layer_norm(x, weight.shape, weight, bias)
    return functional.rms_norm(x @ matrix.T, weight.shape, weight, 0.1).softmax(-1)


def make_inputs(rows=5, width=24):
    shapes = [(2, rows, width), (width, width), width, width]
    return [to_torch(normal(s, seed=i), True) for i, s in enumerate(shapes)]


def check_network(function, inputs):
    exact = [x.detach().double().requires_grad_() for x in inputs]
    got, want = function(*inputs), plain_network(*exact)
    dy = to_torch(normal(got.shape, seed=9))
    got = [got, *torch.autograd.grad(got, inputs, dy)]
    want = [want, *torch.autograd.grad(want, exact, dy.double())]
    for ours, theirs in zip(got, want, strict=True):
        assert type(ours) is torch.Tensor
        assert_close(ours, wide(theirs), np.float32)


@pytest.fixture(autouse=True)
def _fresh_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    torch.compiler.reset()


def test_autograd():
    check_network(network, make_inputs())


def test_compile(full):
    # Inductor takes most of a minute to start from cold.
    backend = "inductor" if full else "aot_eager"
    check_network(
        torch.compile(network, backend=backend, fullgraph=True), make_inputs()
    )


def test_one_compilation_serves_every_length():
    compiled = torch.compile(network, backend="aot_eager", fullgraph=True, dynamic=True)
    check_network(compiled, make_inputs(rows=5))
    with torch.compiler.set_stance("fail_on_recompile"):
        check_network(compiled, make_inputs(rows=9))


def test_extents_that_are_equal_by_chance_may_part():
    def product(a, b):
        return ops.matmul(a, b).flatten()

    compiled = torch.compile(product, backend="aot_eager", fullgraph=True, dynamic=True)
    for m, k, n in (4, 4, 4), (3, 5, 7):
        a, b = normal((m, k)), normal((k, n))
        got = compiled(to_torch(a), to_torch(b))
        assert_close(got, (wide(a) @ wide(b)).ravel(), np.float32)


def test_a_dynamic_extent_may_equal_a_static_one():
    class Square(torch.nn.Module):
        def forward(self, x):
            return ops.softmax(x)

    rows = {"x": {0: torch.export.Dim("rows")}}
    exported = torch.export.export(Square(), (torch.ones(4, 4),), dynamic_shapes=rows)
    assert exported.module()(torch.ones(3, 4)).tolist() == [[0.25] * 4] * 3


def test_an_extent_may_depend_on_data():
    @torch.compile(backend="aot_eager", fullgraph=True)
    def choose(x):
        return ops.softmax(x[x[:, 0] > 0])

    assert choose(torch.tensor([[1.0, 1], [0, 5], [2, 2]])).tolist() == [[0.5] * 2] * 2


def test_the_first_call_may_be_compiled():
    program = """
        import kernelc, torch
        softmax = lambda x: kernelc.ops.softmax(x)
        print(torch.compile(softmax, backend="eager", fullgraph=True)(torch.ones(2)))
    """
    assert run_python(program) == "tensor([0.5000, 0.5000])\n"


def test_operators_keep_the_rules_of_pytorch():
    x, matrix, weight, _ = make_inputs()
    torch.library.opcheck(torch.ops.kernelc.matmul, (x, matrix, 0, 1, None))
    torch.library.opcheck(torch.ops.kernelc.rms_norm, (x, weight, None, 1e-5, "interp"))


def test_the_device_reaches_the_backward_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELC_DUMP_DIR", str(tmp_path / "dumps"))
    # A kernel is dumped only when a process first builds it.
    run_python(
        """
        import torch
        from kernelc import ops

        ops.softmax(torch.ones(9, requires_grad=True), device="interp").sum().backward()
        """
    )
    (dump,) = tmp_path.glob("dumps/softmax_backward-*/*")
    assert dump.name == "interp"


def test_a_result_may_change_in_place_unless_its_gradient_needs_it():
    x, matrix, *_ = make_inputs()
    ops.matmul(x, matrix).relu_().sum().backward()
    want = torch.autograd.grad((x @ matrix).relu().sum(), x)[0]
    assert_close(x.grad, wide(want), np.float32)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        ops.softmax(x).mul_(2).sum().backward()


def test_numpy_arrays_may_join_tensors():
    x, weight = normal((3, 20)), read_only(normal(20, BF16, seed=1))[::-1]
    for requires_grad in False, True:
        y = ops.rms_norm(to_torch(x, requires_grad), weight)
        assert y.requires_grad == requires_grad
        assert_close(y, reference.norm("rms_norm", x, weight), np.float32)


def test_a_broadcast_numpy_array_stays_small():
    stored = np.broadcast_to(np.arange(1000) < 7, (1000, 1000))
    tensor = _torch._to_tensor(_op.ALL_OPS[0], 0, stored)
    assert tensor.untyped_storage().nbytes() == 1000
    np.testing.assert_array_equal(tensor, stored)


@pytest.mark.parametrize(
    "function, shapes",
    [
        (ops.matmul, [(2, 3, 4), (4,)]),
        (ops.matmul, [(4,), (2, 4, 5)]),
        (ops.matmul, [(2, 1, 3, 4), (6, 4, 5)]),
        (
            lambda a, b: ops.matmul(a, b, transpose_a=True, transpose_b=True),
            [(4, 3), (5, 4)],
        ),
        (lambda a, b: ops.matmul(a.detach(), b), [(3, 4), (4, 5)]),
        (ops.layer_norm, [(2, 3), (3,), (3,)]),
        (
            lambda q, k, v, sinks: ops.attention(q, k, v, sinks=sinks, return_lse=True)[
                1
            ],
            [(1, 4, 3, 8), (1, 2, 5, 8), (1, 2, 5, 6), (4,)],
        ),
        (ops.attention, [(1, 4, 3, 8), (1, 2, 5, 8), (1, 2, 5, 6)]),
    ],
)
def test_meta_tensors_give_shapes(function, shapes):
    def list_shapes(place):
        inputs = [torch.ones(s, device=place, requires_grad=True) for s in shapes]
        result = function(*inputs)
        assert result.device.type == place
        gradients = torch.autograd.grad(result.sum(), inputs, allow_unused=True)
        return [x.shape for x in (result, *gradients) if x is not None]

    assert list_shapes("meta") == list_shapes("cpu")


def test_the_shape_of_a_table_of_meta_symbols():
    symbols = torch.empty(2, 3, 5, dtype=torch.uint8, device="meta")
    assert ops.calculate_cdf(symbols, 7).shape == (2, 5, 8)


def test_a_gradient_of_zeros_without_memory():
    x = torch.ones(2, 3, requires_grad=True)
    torch.sgn(ops.softmax(x)).sum().backward()
    assert x.grad.tolist() == [[0] * 3] * 2


def test_an_option_has_no_gradient():
    with pytest.raises(TypeError, match="'eps' requires a gradient"):
        ops.rms_norm(
            torch.ones(3), torch.ones(3), eps=torch.ones((), requires_grad=True)
        )


def test_missing_derivatives_are_errors():
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(TypeError, match="softmax_backward: .* requires a gradient"):
        torch.autograd.grad(ops.softmax(x)[0], x, create_graph=True)
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(TypeError, match="no forward mode"):
        ops.softmax(forward.make_dual(torch.ones(3), torch.ones(3)))


@pytest.mark.parametrize(
    "weight, message",
    [
        (torch.ones(3, dtype=torch.complex64), "is an array of torch.complex64"),
        (torch.ones(3).to_sparse(), "must be a strided tensor"),
        (torch.ones(3, dtype=torch.complex64).conj().imag, "must be a strided tensor"),
        (torch.ones(3, device="meta"), "but is on meta"),
        ([1, 1, 1], "has type list"),
    ],
)
def test_refusals(weight, message):
    with pytest.raises(TypeError, match=f"argument 'weight' .*{message}"):
        ops.rms_norm(torch.ones(3), weight)


@pytest.fixture
def cuda_tensor(monkeypatch):
    """A class of f32 tensors that lie in the simulator, which stands in for CUDA."""
    monkeypatch.setenv("KERNELC_CUDA_DRIVER", str(cuda_support.DRIVER))
    streams = [cuda_support.create_stream(gpu) for gpu in range(2)]

    class CudaTensor(torch.Tensor):
        is_cuda, is_cpu = True, False
        __torch_function__ = torch._C._disabled_torch_function_impl

        @staticmethod
        def upload(values, gpu=0):
            tensor = torch.tensor(values).as_subclass(CudaTensor)
            tensor.memory = cuda_support.GpuArray(values, gpu, streams[gpu])
            cuda_support.call(
                "cuStreamSynchronize", ctypes.c_void_p(streams[gpu]), gpu=gpu
            )
            return tensor

        def data_ptr(self):
            return self.memory._address

        def get_device(self):
            return self.memory.device

        def new_empty(self, shape, dtype):
            return self.upload(np.full(shape, -1, np.float32), self.get_device())

    monkeypatch.setattr(_torch, "_PLAIN_TYPES", (torch.Tensor, CudaTensor))
    monkeypatch.setattr(
        torch._C, "_cuda_getCurrentRawStream", streams.__getitem__, raising=False
    )
    return CudaTensor


@pytest.mark.parametrize("gpu", [0, 1])
def test_cuda_tensors_join_the_current_stream(cuda_tensor, gpu):
    x = normal((3, 20))
    y = ops.softmax(cuda_tensor.upload(x, gpu))
    assert y.get_device() == gpu
    # Nothing has waited for the launch, so the simulator has not run it.
    assert (y.memory.read(cuda_support.create_stream(gpu)) == -1).all()
    assert_close(y.memory.read(), reference.softmax(x), np.float32)


def test_no_op_waits_for_the_gpu(cuda_tensor):
    x, weight = cuda_tensor.upload(normal((8, 8))), cuda_tensor.upload(normal(8))
    calls = {
        "matmul": ((x, x), (0, 0)),
        "matmul_backward": ((x, x, x), (0, 0, 1, 1)),
        "softmax_backward": ((x, x), ()),
        "layer_norm": ((x, weight, weight), (1e-5,)),
        "layer_norm_backward": ((x, weight, x), (1e-5, 1, 1)),
    }
    by_name, other_stream = (
        {op.name: op for op in _op.ALL_OPS},
        cuda_support.create_stream(),
    )
    for name, arguments in calls.items():
        first = by_name[name](*arguments, None)[0]
        assert (first.memory.read(other_stream) == -1).all(), name
        assert (first.memory.read() != -1).all(), name


def test_arrays_on_the_wrong_device(cuda_tensor):
    x = cuda_tensor.upload(normal(4))
    for weight, device, message in [
        (x, "cpu", "'x' must be on the host for the device cpu, but is on GPU 0"),
        (x, "sim:sm_80", "'x' must be on the host for the device sim:sm_80"),
        (torch.ones(4), None, "'weight' must be on GPU 0 .* but is on the host"),
        (x.upload(normal(4), 1), None, "'weight' must be on GPU 0 .* but is on GPU 1"),
    ]:
        with pytest.raises(kernelc.LaunchError, match=message):
            ops.rms_norm(x, weight, device=device)


@pytest.mark.parametrize("dtype", [np.float32, BF16])
def test_large_results_have_gradients(dtype):
    x = to_torch(normal((600, 1000), dtype), requires_grad=True)
    dy = to_torch(normal(x.shape, dtype, seed=1))
    exact = x.detach().double().requires_grad_()
    got, want = ops.softmax(x), exact.softmax(-1)
    assert_close(got, wide(want), dtype)
    got.backward(dy)
    want.backward(dy.double())
    assert_close(x.grad, wide(exact.grad), dtype)


def test_large_results_share_memory_only_once_freed():
    # Which block the cache lends depends on all that the process has freed before.
    run_python(
        """
        import torch
        from kernelc import ops

        torch.manual_seed(0)
        for dtype in (torch.bfloat16, torch.float32):
            x = torch.randn(600, 1000).to(dtype).requires_grad_()
            first, second = ops.softmax(x), ops.softmax(-x)
            freed = second.data_ptr()
            assert first.data_ptr() != freed
            del second
            # This would take the memory, had it gone back to PyTorch.
            rival = torch.empty_like(x)
            assert ops.softmax(x).data_ptr() == freed
            torch.testing.assert_close(first, x.softmax(-1))
        """
    )
