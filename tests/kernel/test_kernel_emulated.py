"""The back ends that this machine may lack, through tests/isa/driver.c, against NumPy.

They skip where a tool is missing, unless AGIDB_REQUIRE_EMULATORS=1.
"""

import functools
import os
import shutil
import struct
import subprocess
from pathlib import Path

import bit_oracle as oracle
import numpy as np
import pytest
from bit_oracle import generators, random_bytes, rows_around
from hypothesis import given
from hypothesis import strategies as st

TESTS = Path(__file__).parent
HEADERS = TESTS.parents[1] / "agidb/_kernel/isa"

DISTANCES, PREFIX_DISTANCES, NEAR_SKETCHES, NEAREST_LANES, BIND, MAJORITY, PROJECT = range(7)

X86 = ("x86_64-linux-gnu-gcc", "-O3", "-static")
MACHINES = {  # the back end that must be chosen, how to compile it, and how to run it
    "neon": ("neon", ("aarch64-linux-gnu-gcc", "-O3", "-static"), ["qemu-aarch64"]),
    "simde": ("avx512", ("gcc", "-O1", "-DAGIDB_SIMDE", "-Wno-psabi"), []),
    "haswell": ("avx2", X86, ["qemu-x86_64", "-cpu", "Haswell"]),
    "haswell without xsave": ("scalar", X86, ["qemu-x86_64", "-cpu", "Haswell,-xsave"]),
    "nehalem": ("scalar", X86, ["qemu-x86_64", "-cpu", "Nehalem"]),
    "qemu64": ("scalar", X86, ["qemu-x86_64", "-cpu", "qemu64"]),
}


def require(present, what):
    if not present:
        required = os.environ.get("AGIDB_REQUIRE_EMULATORS") == "1"
        (pytest.fail if required else pytest.skip)(f"{what} is not installed")


def has_header(compiler, header):
    source = f"#if !__has_include(<{header}>)\n#error\n#endif\n".encode()
    return not subprocess.run([compiler, "-E", "-"], input=source, capture_output=True).returncode


class Driver:
    def __init__(self, process, expected):
        self.process, self.expected = process, expected
        self.backend = process.stdout.readline().decode().strip()

    def ask(self, operation, a, b, reply, count=0, second_count=0):
        """Whether the back end gives `reply`, an array of bytes or of distances."""
        header = struct.pack("<5I", operation, count, second_count, a.nbytes, b.nbytes)
        self.process.stdin.write(header + a.tobytes() + b.tobytes())
        self.process.stdin.flush()
        expected = (reply if reply.dtype == np.uint8 else reply.astype("<u4")).tobytes()
        return self.process.stdout.read(len(expected)) == expected


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    @functools.cache
    def compiled(command):
        require(shutil.which(command[0]), command[0])
        header = "simde/x86/avx512.h" if "-DAGIDB_SIMDE" in command else "stdio.h"
        require(has_header(command[0], header), header)
        program = tmp_path_factory.mktemp("isa") / "driver"
        source = TESTS / "isa/driver.c"
        subprocess.run([*command, "-Wall", f"-I{HEADERS}", source, "-o", program], check=True)
        return program

    return compiled


@pytest.fixture(scope="module", params=MACHINES)
def driver(request, compiled):
    expected, compiler, emulator = MACHINES[request.param]
    for program in emulator[:1]:
        require(shutil.which(program), program)
    command = [*emulator, compiled(compiler)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Driver(process, expected)
    assert process.returncode == 0


def test_dispatch_picks_the_widest_set_that_can_run(driver):
    assert driver.backend == driver.expected


@pytest.mark.parametrize(("operation", "width"), [(DISTANCES, 1024), (PREFIX_DISTANCES, 128)])
@given(rng=generators, count=st.integers(0, 20))
def test_distances(driver, operation, width, rng, count):
    query = random_bytes(rng, width)
    rows = rows_around(rng, query, count)
    assert driver.ask(operation, query, rows, oracle.hamming(query, rows), count)


@given(generators, st.sampled_from([8, 16, 40]), st.sampled_from([0, 100, 128, 256]))
def test_near_sketches(driver, rng, count, limit):
    query = random_bytes(rng, 32)
    rows = rows_around(rng, query, count)
    grouped = rows.reshape(-1, 8, 4, 8).transpose(0, 2, 1, 3)
    distances = oracle.hamming(query, rows)
    near = np.flatnonzero(distances <= limit)
    reply = np.array([len(near), *np.column_stack([near + 1000, distances[near]]).ravel()])
    assert driver.ask(NEAR_SKETCHES, query, grouped, reply, count, limit)


@given(generators, st.integers(0, 32), st.sampled_from(range(4, 33, 4)))
def test_nearest_lanes(driver, rng, count, used):
    word = random_bytes(rng, 32)
    cue = rows_around(rng, word, count)
    for lanes in (rows_around(rng, word, used), np.tile(word, (used, 1))):
        assert driver.ask(NEAREST_LANES, cue, lanes, oracle.nearest_lanes(cue, lanes), count, used)


@given(generators)
def test_bind(driver, rng):
    a, b = random_bytes(rng, 2, 1024)
    assert driver.ask(BIND, a, b, a ^ b)


@given(generators, st.integers(1, 40) | st.sampled_from([255, 256]))
def test_majority(driver, rng, count):
    rows, tie_break = rows_around(rng, random_bytes(rng, 1024), count), random_bytes(rng, 1024)
    assert driver.ask(MAJORITY, rows, tie_break, oracle.majority(rows, tie_break), count)


@given(generators, st.sampled_from([8, 64]), st.integers(1, 70) | st.just(384))
def test_project(driver, rng, bits, width):
    matrix = rng.integers(-127, 128, (bits, width), np.int8)
    vector = rng.integers(-2047, 2048, width, np.int16)
    matrix[0] = 0
    assert driver.ask(PROJECT, matrix, vector, oracle.project(matrix, vector), bits, width)
