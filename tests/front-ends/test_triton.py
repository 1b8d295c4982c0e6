"""Triton's kernels must give what NumPy gives."""

import numpy as np
import pytest
import triton
import triton.language as tl
from gpu import CDNA, NVIDIA, PROCESSORS
from triton_launch import launch

everywhere = pytest.mark.parametrize("processor", PROCESSORS)
at_both_levels = pytest.mark.parametrize("level", ["-O2", "-O0"])


@triton.jit
def product(left, right, out, height, width, depth, TALL: tl.constexpr, WIDE: tl.constexpr, DEEP: tl.constexpr):
    ys = (tl.program_id(1) * TALL + tl.arange(0, TALL))[:, None]
    xs = (tl.program_id(0) * WIDE + tl.arange(0, WIDE))[None, :]
    sums = tl.zeros((TALL, WIDE), out.dtype.element_ty)
    for start in range(0, depth, DEEP):
        zs = start + tl.arange(0, DEEP)
        a = tl.load(left + (ys * depth + zs[None, :]), (ys < height) & (zs[None, :] < depth), 0.0)
        b = tl.load(right + (zs[:, None] * width + xs), (zs[:, None] < depth) & (xs < width), 0.0)
        sums = tl.dot(a, b, sums, out_dtype=out.dtype.element_ty)
    tl.store(out + (ys * width + xs), sums, (ys < height) & (xs < width))


@triton.jit
def row_softmax(logits, out, width, WIDE: tl.constexpr):
    xs = tl.arange(0, WIDE)
    places = tl.program_id(0) * width + xs
    row = tl.load(logits + places, xs < width, float("-inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + places, weights / tl.sum(weights), xs < width)


@triton.jit
def causal_attention(
    queries, keys, values, out, length, scale, TILE: tl.constexpr, STEP: tl.constexpr, HEAD: tl.constexpr
):
    first = tl.program_id(0) * TILE
    asking = first + tl.arange(0, TILE)
    features = tl.program_id(1) * length * HEAD + tl.arange(0, HEAD)[None, :]
    query = tl.load(queries + (asking[:, None] * HEAD + features))
    peak = tl.full((TILE,), float("-inf"), tl.float32)
    total = tl.zeros((TILE,), tl.float32)
    blend = tl.zeros((TILE, HEAD), tl.float32)
    for start in range(0, first + TILE, STEP):
        asked = start + tl.arange(0, STEP)
        places = asked[:, None] * HEAD + features
        scores = tl.dot(query, tl.trans(tl.load(keys + places))) * scale
        scores = tl.where(asked[None, :] <= asking[:, None], scores, float("-inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        total = total * decay + tl.sum(weights, 1)
        blend = tl.dot(weights.to(tl.float16), tl.load(values + places), blend * decay[:, None])
        peak = higher
    tl.store(out + (asking[:, None] * HEAD + features), (blend / total[:, None]).to(tl.float16))


def softmax(logits):
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def float8(integers, fraction_bits, bias):
    """The bits of small integers."""
    fraction, exponent = np.frexp(np.abs(integers))
    magnitude = ((exponent - 1 + bias) + (2 * fraction - 1)) * 2**fraction_bits
    return np.where(integers == 0, 0, magnitude + 128 * (integers < 0)).astype(np.uint8)


# How each of Triton's types holds small integers, and the type of its sums.
ELEMENTS = {
    "fp16": (np.float16, np.float32),
    "bf16": (lambda x: (np.float32(x).view(np.uint32) >> 16).astype(np.uint16), np.float32),
    "fp32": (np.float32, np.float32),
    "fp64": (np.float64, np.float64),
    "i8": (np.int8, np.int32),
    "fp8e4b8": (lambda x: float8(x, 3, 8), np.float32),
    "fp8e4nv": (lambda x: float8(x, 3, 7), np.float32),
    "fp8e5": (lambda x: float8(x, 2, 15), np.float32),
}


def check_product(gpu, element, shape, tile, options=None):
    """Small integers have exact products and sums in every type."""
    (height, width, depth), (encode, sum_type) = shape, ELEMENTS[element]
    random = np.random.default_rng(1)
    left, right = random.integers(-7, 8, (height, depth)), random.integers(-7, 8, (depth, width))
    out = np.full((height, width), 12345, sum_type)
    launch(
        gpu,
        product,
        [triton.cdiv(width, tile[1]), triton.cdiv(height, tile[0])],
        [encode(left), encode(right), out, *np.int32(shape)],
        dict(zip(["TALL", "WIDE", "DEEP"], tile)),
        types={"left": element, "right": element},
        options=options,
        uses="mma.sync" if gpu.processor in NVIDIA else "amdgcn.mfma" if gpu.processor in CDNA else "amdgcn.wmma",
    )
    np.testing.assert_array_equal(out, left @ right)


@everywhere
@at_both_levels
def test_matmul(on_gpu, processor, level):
    on_gpu(lambda gpu: check_product(gpu, "fp16", (100, 80, 176), (64, 64, 32)))


@pytest.mark.parametrize(
    ("processor", "element"),
    [
        ("sm_80", "bf16"),
        ("sm_80", "i8"),
        ("sm_80", "fp32"),
        ("gfx90a", "bf16"),
        ("gfx90a", "i8"),
        ("gfx90a", "fp32"),
        ("gfx942", "i8"),
        ("gfx942", "fp8e4b8"),
        ("gfx90a", "fp64"),
        ("gfx950", "bf16"),
        ("gfx950", "i8"),
        ("gfx950", "fp8e4nv"),
        ("gfx1100", "bf16"),
        ("gfx1100", "i8"),
        ("gfx1201", "bf16"),
        ("gfx1201", "i8"),
        ("gfx1201", "fp8e5"),
    ],
)
def test_matmul_of(on_gpu, processor, element):
    on_gpu(lambda gpu: check_product(gpu, element, (32, 48, 160), (32, 32, 32), {"num_warps": 2}))


@pytest.mark.parametrize(
    ("processor", "element", "tile"),
    [("gfx942", "fp16", (4, 64, 64)), ("gfx950", "fp8e5", (32, 32, 64))],
    ids=["gfx942-broadcast-blocks", "gfx950-f8f6f4"],
)
def test_matmul_with_rare_instructions(on_gpu, processor, element, tile):
    on_gpu(lambda gpu: check_product(gpu, element, (*tile[:2], 192), tile, {"num_warps": 1}))


@pytest.mark.parametrize("processor", ["gfx90a", "gfx942"])
def test_matmul_in_agprs(on_gpu, processor):
    """Each lane has 256 sums, so with its operands it needs more than all the VGPRs."""
    on_gpu(lambda gpu: check_product(gpu, "fp16", (128, 256, 80), (128, 256, 16), {"num_warps": 2}))


@everywhere
@at_both_levels
def test_softmax(on_gpu, processor, level):
    def check(gpu):
        logits = np.random.default_rng(2).normal(0, 4, (3, 1000)).astype(np.float32)
        out = np.zeros_like(logits)
        launch(gpu, row_softmax, [len(logits)], [logits, out, np.int32(1000)], {"WIDE": 1024})
        np.testing.assert_allclose(out, softmax(np.float64(logits)), rtol=1e-5)

    on_gpu(check)


@everywhere
@at_both_levels
def test_attention(on_gpu, processor, level):
    def check(gpu):
        heads, length, head, scale = 2, 128, 32, 0.25
        queries, keys, values = np.random.default_rng(3).normal(0, 1, (3, heads, length, head)).astype(np.float16)
        out = np.zeros_like(queries)
        arguments = [queries, keys, values, out, np.int32(length), np.float32(scale)]
        constants = {"TILE": 64, "STEP": 32, "HEAD": head}
        launch(gpu, causal_attention, [length // 64, heads], arguments, constants, options={"num_warps": 2})
        scores = np.float64(queries) @ np.float64(keys).swapaxes(1, 2) * scale
        expected = softmax(np.where(np.tri(length, dtype=bool), scores, -np.inf)) @ np.float64(values)
        np.testing.assert_allclose(out, expected, rtol=2e-3, atol=1e-3)

    on_gpu(check)


@triton.jit
def scaled_product(left, left_scales, right, right_scales, out, SIDE: tl.constexpr, DEEP: tl.constexpr):
    sides, zs, blocks = tl.arange(0, SIDE), tl.arange(0, DEEP), tl.arange(0, DEEP // 32)
    scales = sides[:, None] * (DEEP // 32) + blocks[None, :]
    a = tl.load(left + (sides[:, None] * DEEP + zs[None, :]))
    b = tl.load(right + (zs[:, None] * SIDE + sides[None, :]))
    sums = tl.dot_scaled(a, tl.load(left_scales + scales), "e5m2", b, tl.load(right_scales + scales), "e5m2")
    tl.store(out + (sides[:, None] * SIDE + sides[None, :]), sums)


@pytest.mark.parametrize("processor", ["gfx950"])
@pytest.mark.parametrize("side", [16, 64])
def test_matmul_with_scales(on_gpu, processor, side):
    def check(gpu):
        random, depth = np.random.default_rng(5), 256
        left, right = random.integers(-4, 5, (side, depth)), random.integers(-4, 5, (depth, side))
        powers = random.integers(-2, 3, (2, side, depth // 32))
        # An e5m2 is the high byte of a half.
        a, b = (np.uint8(np.float16(factor).view(np.uint16) >> 8) for factor in (left, right))
        out = np.zeros((side, side), np.float32)
        launch(
            gpu,
            scaled_product,
            [1],
            [a, np.uint8(powers[0] + 127), b, np.uint8(powers[1] + 127), out],
            {"SIDE": side, "DEEP": depth},
            types={"left": "fp8e5", "right": "fp8e5", "left_scales": "u8", "right_scales": "u8"},
            options={"num_warps": 2},
            uses="amdgcn.mfma.scale",
        )
        scales = np.repeat(2.0**powers, 32, axis=2)
        np.testing.assert_array_equal(out, (left * scales[0]) @ (right * scales[1].T))

    on_gpu(check)
