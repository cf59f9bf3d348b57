import numpy as np
import pytest

from p2v_stream.model.kernel import reference
from p2v_stream.model.kernel._kernel import PATHS, Kernel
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
