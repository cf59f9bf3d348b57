"""Fits a regression in a process of low priority, which cannot hold up the caller's threads."""

import io
import os
import subprocess
import sys

import numpy as np

from p2v_stream.answers.influence.features import Described
from p2v_stream.answers.influence.regression import Examples, Regression

NICENESS = 15


def fit_apart(examples: Examples) -> Regression:
    np.savez(arrays := io.BytesIO(), *examples.papers, examples.outcomes, examples.weights)
    fitted = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=arrays.getvalue(),
        capture_output=True,
        check=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    return Regression.model_validate_json(fitted.stdout)


if __name__ == "__main__":
    os.nice(NICENESS)
    *described, outcomes, weights = np.load(io.BytesIO(sys.stdin.buffer.read())).values()
    print(Regression.fit(Examples(Described(*described), outcomes, weights)).model_dump_json())
