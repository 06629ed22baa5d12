"""python -m benchmarks [NAME ...] runs benchmarks/time_NAME.py, or all, and prints a table."""

import importlib
import sys
from pathlib import Path

from benchmarks.timing import HEADER

names = sys.argv[1:] or sorted(
    p.stem.removeprefix("time_") for p in Path(__file__).parent.glob("time_*.py")
)
print(HEADER)
for name in names:
    for result in importlib.import_module(f"benchmarks.time_{name}").run():
        print(result.line(), flush=True)
