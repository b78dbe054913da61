"""Builds the kernel. Everything else is in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNEL = Path("agidb/_kernel")

# No -march: the wider instruction sets are enabled per function and chosen at run time.
# No fused multiply-add: Arm compilers use it by default, and it would round sums differently.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

setup(
    ext_modules=cythonize(
        [
            Extension(
                f"agidb._kernel.{source.stem}",
                [source.as_posix()],
                include_dirs=[KERNEL.as_posix()],
                depends=[header.as_posix() for header in KERNEL.glob("isa/*.h")],
                extra_compile_args=FLAGS,
            )
            for source in sorted(KERNEL.glob("*.pyx"))
        ],
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": True}},
)
