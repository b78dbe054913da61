"""Prints the figures of some suites without asv.

python -m asv_benchmarks recall.Recall "recall.Cascade:minilm 100000"   # a colon picks one case
"""

import importlib
import sys

for argument in sys.argv[1:]:
    name, _, wanted = argument.partition(":")
    module, kind = name.split(".")
    suite = getattr(importlib.import_module(f"asv_benchmarks.{module}"), kind)()
    for case in suite.params[0]:
        if wanted in ("", str(case)):
            figures = (f"{figure} {value:.4g}" for figure, value in suite.measure(case).items())
            print(f"{name} {case}:", ", ".join(figures), flush=True)
