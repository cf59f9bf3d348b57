import numpy as np
import pytest

from p2v_stream.model.kernel import _softmax, reference
from p2v_stream.model.kernel._kernel import PATHS, Kernel
from p2v_stream.model.kernel.bags import Bags, Targets
from p2v_stream.model.tables import Table

N_ROWS = 12  # so few that a group repeats rows


def tables(dimension, scale):
    random, made = np.random.default_rng(dimension), []
    for _ in range(2):
        made.append(table := Table(dimension, N_ROWS))
        table.vectors[:] = random.normal(0, scale / dimension**0.25, table.vectors.shape)
        table.decay[:] = random.choice([0, 0.01, 0.5, 50], N_ROWS)
    return made


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("dimension", [1, 7, 16, 33, 100, 128, 301])
@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("scale", [1, 10], ids=["usual", "saturated"])
def test_every_path_computes_the_reference_update(path, dimension, frozen, scale):
    random = np.random.default_rng(0)
    for n_runs, longest in [(1, 1), (3, 4), (8, 6), (8, 32)]:
        native, expected = tables(dimension, scale), tables(dimension, scale)
        for inputs, _ in (native, expected) * (longest == 6):
            inputs.hold()
            inputs.held[:] = np.resize([0, 0.7, 1], N_ROWS)
        runs = [
            (random.integers(N_ROWS), random.integers(N_ROWS, size=length).tolist())
            for length in [longest, *random.integers(1, longest + 1, n_runs - 1)]
        ]
        negatives = random.integers(N_ROWS, size=5).tolist()
        Kernel(*native, frozen, path).update(runs, negatives, 0.05)
        reference.update(*expected, runs, negatives, 0.05, frozen)
        for got, wanted in zip(native, expected, strict=True):
            np.testing.assert_allclose(got.padded, wanted.padded, rtol=1e-4, atol=1e-4 * scale)


def test_the_reference_is_the_update_of_the_thesis():
    (inputs, outputs), rate = tables(4, 1), 0.01
    v, u = inputs.vectors[0].copy(), outputs.vectors[:6].copy()
    g = np.array([1, 0, 0, 0, 0, 0]) - 1 / (1 + np.exp(-u @ v))
    reference.update(inputs, outputs, [(0, [0])], [1, 2, 3, 4, 5], rate, frozen=False)
    moved_u = u + rate * (g[:, None] * v - outputs.decay[:6, None] * u)
    np.testing.assert_allclose(outputs.vectors[:6], moved_u, atol=1e-6)
    np.testing.assert_allclose(
        inputs.vectors[0], v + rate * (g @ u - inputs.decay[0] * v), atol=1e-6
    )


def bags(dimension, count, longest, seed):
    """Every tenth row is too short to be stretched."""
    random, table = np.random.default_rng(seed), Table(dimension, 60)
    centre = random.normal(0, 0.1, dimension).astype(np.float32)
    table.vectors[:] = random.normal(0, 1, table.vectors.shape)
    table.vectors[::10] = centre
    starts = np.cumsum([0, *random.integers(longest == 1, longest + 1, count)], dtype=np.int32)
    weights, rates = random.random((2, starts[-1]), np.float32)
    rows = random.integers(60, size=starts[-1], dtype=np.int32)
    return Bags(table, starts, rows, weights if longest > 1 else weights**0, rates, 0.05, centre)


@pytest.mark.parametrize("path", _softmax.PATHS)
@pytest.mark.parametrize("dimension", [2, 16, 33, 100, 301])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (5, 40), (17, 17), (64, 64), (70, 131)])
def test_every_path_computes_the_reference_softmax(path, dimension, n, m):
    random = np.random.default_rng(0)
    queries, keys = np.repeat(np.arange(n, dtype=np.int32), 2), random.integers(m, size=2 * n)
    targets = None if n == m else Targets(queries, np.int32(keys), np.float32([0.3, 0.7] * n))
    bias = random.random(m, np.float32) * (n != m)
    native, expected = (
        (bags(dimension, n, 9, 1), bags(dimension, m, 9 if n == m else 1, 2)) for _ in range(2)
    )
    loss = _softmax.softmax_update(*native, targets, bias, 10, path)
    wanted = reference.softmax_update(*expected, targets, bias, 10)
    assert loss == pytest.approx(wanted, rel=1e-3, abs=1e-3)
    for got, right in zip(native, expected, strict=True):
        np.testing.assert_allclose(got.table.padded, right.table.padded, rtol=2e-3, atol=2e-3)
