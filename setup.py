"""Builds the Cython modules. P2V_CHECKED_BUILD=1 turns their bounds checks on."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("p2v_stream")
checked = os.environ.get("P2V_CHECKED_BUILD") == "1"
optimised = ["-O1", "-g"] if checked else ["-O3", "-g0"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=[str(PACKAGE / "model/kernel")],
        depends=[str(header) for header in source.parent.glob("*.h")],
        # No -march: the kernel chooses its instructions at run time.
        extra_compile_args=[*optimised, "-fno-math-errno", "-ffp-contract=fast"],
    )
    for source in sorted(PACKAGE.rglob("*.pyx"))
]
directives = {
    "language_level": 3,
    "boundscheck": checked,
    "initializedcheck": checked,
    "wraparound": False,
    "cdivision": True,
}

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if checked else "build/cython",
        compiler_directives=directives,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
