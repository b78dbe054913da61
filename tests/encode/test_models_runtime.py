"""onnxruntime starts in one place, where its telemetry is switched off."""

import ast
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

import agidb

PACKAGE = Path(agidb.__file__).parent


def imported_packages(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]
        elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func):
            names = (arg.value for arg in node.args if isinstance(arg, ast.Constant))
            yield from (str(name).partition(".")[0] for name in names)


@pytest.mark.parametrize(
    "source",
    [
        "import os, onnxruntime as ort",
        "def f():\n from onnxruntime.quantization import x",
        "importlib.import_module('onnxruntime')",
        "__import__('onnxruntime.capi')",
    ],
)
def test_every_kind_of_import_is_seen(source: str) -> None:
    assert "onnxruntime" in imported_packages(source)


def test_only_the_runtime_module_imports_onnxruntime_or_tokenizers() -> None:
    importers = [
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if {"onnxruntime", "tokenizers"} & set(imported_packages(path.read_text("utf-8")))
    ]
    assert importers == ["_encode/runtime.py"]


def test_telemetry_is_off_before_onnxruntime_loads(tmp_path: Path) -> None:
    # A stand-in, so that the real library never starts with the variable unset.
    (tmp_path / "onnxruntime.py").write_text(
        "import os\n"
        "print(os.environ.get('ORT_DISABLE_TELEMETRY'))\n"
        "def disable_telemetry_events(): print('disabled')\n"
    )
    environment = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{PACKAGE.parent}"}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    script = "import agidb._encode.runtime as runtime; runtime.import_onnxruntime()"
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split() == ["1", "disabled"]
