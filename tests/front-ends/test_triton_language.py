"""The parts of Triton's language that products and softmaxes leave out must give what NumPy gives too."""

import math

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.language.extra import libdevice
from triton_launch import launch

pytestmark = pytest.mark.parametrize("processor", ["sm_80", "gfx942", "gfx1201"])
COUNT = tl.constexpr(256)


def check_rows(on_gpu, kernel, numbers, rows, rtol=0.0):
    """The kernel reads `numbers`, and writes `rows` of the same type."""

    def check(gpu):
        out = np.zeros((len(rows), COUNT.value), numbers.dtype)
        launch(gpu, kernel, [1], [numbers, out], {}, options={"num_warps": 2})
        for index, row in enumerate(rows):
            expected = np.broadcast_to(row, COUNT.value).astype(numbers.dtype)
            if rtol:
                np.testing.assert_allclose(out[index], expected, rtol=rtol, atol=rtol, err_msg=f"row {index}")
            else:
                np.testing.assert_array_equal(out[index], expected, err_msg=f"row {index}")

    on_gpu(check)


@triton.jit
def put(out, rows):
    for index in tl.static_range(len(rows)):
        tl.store(out + index * COUNT + tl.arange(0, COUNT), rows[index])


@triton.jit
def across_threads(numbers, out):
    x = tl.load(numbers + tl.arange(0, COUNT))
    even, odd = tl.split(tl.reshape(x, COUNT // 2, 2))
    turned = tl.reshape(tl.trans(tl.reshape(x, 8, COUNT // 8)), COUNT)
    put(out, (tl.sort(x), tl.cumsum(x), tl.flip(x, 0), tl.argmax(x, 0), tl.xor_sum(x), tl.histogram(x & 255, COUNT)))
    put(out + 6 * COUNT, (tl.gather(x, x & 255, 0), tl.interleave(odd, even), turned))


def test_scans_sorts_and_shuffles(on_gpu, processor):
    x = np.random.default_rng(6).integers(-9999, 9999, 256, np.int32)
    rows = [np.sort(x), np.cumsum(x), x[::-1], x.argmax(), np.bitwise_xor.reduce(x), np.bincount(x & 255, None, 256)]
    rows += [x[x & 255], x.reshape(-1, 2)[:, ::-1].ravel(), x.reshape(8, -1).T.ravel()]
    check_rows(on_gpu, across_threads, x, rows)


@triton.jit(noinline=True)
def steps_to_one(number):
    steps = 0
    while number > 1:
        number = tl.where(number % 2 == 0, number // 2, 3 * number + 1)
        steps += 1
    return steps


@triton.jit
def wide_integers(numbers, out):
    x = tl.load(numbers + tl.arange(0, COUNT))
    y = (x & 0xFFFFFFFFF) + 1
    high = tl.umulhi(x.to(tl.uint64), y.to(tl.uint64))
    put(out, (x // y, x % y, high, x >> (y & 63), x.to(tl.float64).to(tl.int64), tl.cumsum(y)))
    put(out + 6 * COUNT, (steps_to_one(tl.load(numbers)),))


def test_wide_integers_and_a_call(on_gpu, processor):
    x = np.random.default_rng(7).integers(0, 2**62, 256)
    x[0] = 27
    y = (x & 0xFFFFFFFFF) + 1
    high = [int(left) * int(right) >> 64 for left, right in zip(x, y)]
    check_rows(on_gpu, wide_integers, x, [x // y, x % y, high, x >> (y & 63), np.float64(x), np.cumsum(y), 111])


@triton.jit
def functions(numbers, out):
    x = tl.load(numbers + tl.arange(0, COUNT))
    put(out, (tl.sin(x), tl.log(x), tl.erf(x), tl.rsqrt(x), tl.sigmoid(x), tl.floor(x), 1 / x, x % 0.75))
    put(out + 8 * COUNT, (libdevice.tanh(x), libdevice.pow(x, x), libdevice.atan2(x, 1 - x), libdevice.lgamma(x)))


@pytest.mark.parametrize(("kind", "rtol"), [(np.float32, 1e-5), (np.float64, 1e-13)])
def test_functions_of_the_device_libraries(on_gpu, processor, kind, rtol):
    numbers = np.random.default_rng(8).uniform(0.1, 9, 256).astype(kind)
    x, each = np.float64(numbers), np.vectorize
    rows = [np.sin(x), np.log(x), each(math.erf)(x), x**-0.5, 1 / (1 + np.exp(-x)), np.floor(x), 1 / x, x % 0.75]
    rows += [np.tanh(x), x**x, np.arctan2(x, 1 - x), each(math.lgamma)(x)]
    check_rows(on_gpu, functions, numbers, rows, rtol)


@triton.jit
def updates(numbers, out):
    x = tl.load(numbers + tl.arange(0, COUNT))
    places = out + tl.arange(0, COUNT) % 16
    tl.atomic_add(places, x)
    if x.dtype != tl.float16:
        tl.atomic_max(places + COUNT, x, sem="relaxed", scope="sys")
        tl.atomic_min(places + 2 * COUNT, x, sem="release", scope="cta")
        own = out + 3 * COUNT + tl.arange(0, COUNT)
        tl.atomic_xchg(own, x)
        tl.atomic_cas(own, tl.abs(x), 2 * x)


@pytest.mark.parametrize("kind", [np.int32, np.int64, np.float16, np.float32, np.float64])
def test_atomics(on_gpu, processor, kind):
    x = np.random.default_rng(9).integers(-50, 50, 256).astype(kind)
    columns = x.reshape(16, 16)
    rows = [np.pad(row, (0, 240)) for row in (columns.sum(0), columns.max(0, initial=0), columns.min(0, initial=0))]
    check_rows(on_gpu, updates, x, rows[:1] if kind is np.float16 else [*rows, np.where(x > 0, 2 * x, x)])


@triton.jit
def roundings(numbers, out):
    x = tl.load(numbers + tl.arange(0, COUNT))
    narrow = x.to(tl.bfloat16, fp_downcast_rounding="rtz")
    put(out, (x.to(tl.float16), narrow, x.to(tl.bfloat16), x.to(tl.int8), x.to(tl.float16).to(tl.float8e5).to(x.dtype)))


def test_roundings(on_gpu, processor):
    x = np.random.default_rng(10).uniform(-120, 120, 256).astype(np.float32)

    def rounded(numbers, digits):
        fraction, exponent = np.frexp(np.float64(numbers))
        return np.ldexp(np.rint(np.ldexp(fraction, digits)), exponent - digits)

    cut = (x.view(np.uint32) & 0xFFFF0000).view(np.float32)
    check_rows(on_gpu, roundings, x, [np.float16(x), cut, rounded(x, 8), np.trunc(x), rounded(np.float16(x), 3)])
