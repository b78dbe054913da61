"""A `frozen` class acts as a frozen dataclass, whichever of its methods is used first."""

import copy
import dataclasses
import inspect
import pickle
import subprocess
import sys

import pytest

import agidb
from agidb.types._frozen import frozen


def points(decorator):
    @decorator
    class Point:
        x: int
        tags: tuple[str, ...] = dataclasses.field(default_factory=tuple, repr=False)
        y: int = 2

        def __post_init__(self):
            if self.x < 0:
                raise ValueError(self.x)

    return Point


def outcome(call):
    try:
        return call()
    except (ValueError, TypeError, AttributeError) as error:
        return type(error)


def subclassed(kind):
    child = type("Child", (kind,), {"__annotations__": {"z": int}, "z": 3})
    return dataclasses.astuple(dataclasses.dataclass(frozen=True)(child)(1))


@pytest.mark.parametrize(
    "use",
    [
        lambda kind: repr(kind(1)),
        lambda kind: (kind(1) == kind(1), kind(1) == kind(2), hash(kind(1))),
        lambda kind: str(inspect.signature(kind)),
        lambda kind: dataclasses.asdict(dataclasses.replace(copy.deepcopy(kind(1)), y=5)),
        lambda kind: (kind.__match_args__, hasattr(kind(1), "__dict__")),
        lambda kind: setattr(kind(1), "x", 2),
        lambda kind: delattr(kind(1), "x"),
        lambda kind: kind(-1),
        lambda kind: kind(),
        subclassed,
    ],
)
def test_it_acts_as_a_dataclass(use):
    plain = points(dataclasses.dataclass(frozen=True, slots=True))
    assert outcome(lambda: use(points(frozen))) == outcome(lambda: use(plain))


def test_a_new_process_unpickles_a_result(db):
    db.observe("The harbour lantern is green")
    found = db.recall("lantern")
    echo = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    done = subprocess.run(
        [sys.executable, "-c", echo], input=pickle.dumps(found), capture_output=True, check=True
    )
    assert isinstance(found, agidb.Recall)
    assert pickle.loads(done.stdout) == found
