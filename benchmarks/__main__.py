"""python -m benchmarks [NAME ...] runs benchmarks/time_NAME.py, or all, and prints the tables."""

import compileall
import importlib
import sys
from pathlib import Path

# As installing would. Otherwise start-up may be timed with the compiler's work in it.
compileall.compile_dir(Path(__file__).parents[1] / "epidash", quiet=1)
found = (path.stem.removeprefix("time_") for path in Path(__file__).parent.glob("time_*.py"))
own_tables = ("features", "growth")
names, header = sys.argv[1:] or sorted(found, key=lambda name: (name in own_tables, name)), None
for name in names:
    for result in importlib.import_module(f"benchmarks.time_{name}").run():
        if result.header != header:
            print(f"\n{(header := result.header)}")
        print(result.line(), flush=True)
