"""A tinygrad model must give what NumPy gives."""

import numpy as np
import pytest
from gpu import PROCESSORS
from tinygrad import Tensor, dtypes
from tinygrad_device import on_aarch64, on_simulator

SHAPES = {"images": (32, 1, 10, 10), "filters": (4, 1, 3, 3), "hidden": (64, 64), "head": (64, 10)}


def classify(images, filters, hidden, head):
    """A convolution, pooling, a layer in half precision, a layer norm and a softmax."""
    features = images.conv2d(filters).relu().max_pool2d().flatten(1).half().contiguous()
    mixed = features.dot(hidden.half().contiguous(), dtype=dtypes.float).tanh().contiguous()
    return (mixed.layernorm() @ head).log_softmax()


def classify_with_numpy(images, filters, hidden, head):
    windows = np.lib.stride_tricks.sliding_window_view(images[:, 0], (3, 3), (1, 2))
    maps = np.maximum(np.einsum("nyxij,fij->nfyx", windows, filters[:, 0]), 0)
    features = maps.reshape(32, 4, 4, 2, 4, 2).max((3, 5)).reshape(32, 64)
    mixed = np.tanh(features @ hidden)
    logits = (mixed - mixed.mean(1, keepdims=True)) / np.sqrt(mixed.var(1, keepdims=True) + 1e-5) @ head
    return logits - np.log(np.exp(logits).sum(1, keepdims=True))


def check_classifier(device):
    # Sixteenths make the features exact in half precision.
    random = np.random.default_rng(4)
    inputs = {name: random.integers(-8, 9, shape) / 16 for name, shape in SHAPES.items()}
    result = classify(**{name: Tensor(np.float32(array), device=device) for name, array in inputs.items()})
    np.testing.assert_allclose(result.numpy(), classify_with_numpy(**inputs), atol=1e-4)


@pytest.mark.parametrize(
    ("processor", "level"), [(processor, "-O2") for processor in PROCESSORS] + [("sm_80", "-O0"), ("gfx942", "-O0")]
)
def test_classifier(on_gpu, processor, level):
    def check(gpu):
        with on_simulator(gpu) as device:
            check_classifier(device)
        sources = "".join(path.read_text() for path in gpu.folder.glob("*.source"))
        assert any(word in sources for word in ["mma.sync", "amdgcn.mfma", "amdgcn.wmma"])

    on_gpu(check)


def test_classifier_on_aarch64(tmp_path):
    """This processor has SVE, which LLVM's vectorizers must leave alone."""
    with on_aarch64("neoverse-v1", tmp_path) as device:
        check_classifier(device)
    assert (tmp_path / "image").exists(), "no kernel ran under qemu"
