#!/usr/bin/env python3
"""Races `archcheck sat` against Spot's `ltlfilt --satisfiable`. Run it from the project's root, on a quiet machine.

FOLDER holds formulas, one to a file, and `expected.tsv` with the columns `path` and `expected` (`sat` or `unsat`).
A formula's family is its first folder. Times are those of the whole process. ARCHCHECK names another binary.
"""

import argparse
import csv
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from race import BINARY

EXIT_CODES = {"sat": 0, "unsat": 1}


class Result(NamedTuple):
    solved: bool
    seconds: float


def attempt(command: list[str], expected: int, limit: float) -> Result:
    """A miss counts as the whole limit. A wrong answer ends the race."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        # With a timeout, `wait` polls, and its sleeps are longer than most runs.
        alarm = threading.Timer(limit, child.kill)
        alarm.start()
        code = child.wait()
        seconds = time.perf_counter() - start
        alarm.cancel()
    if code == 1 - expected:
        sys.exit(f"wrong answer: {' '.join(command)}")
    return Result(code == expected, seconds if code == expected else limit)


def summary(name: str, results: list[list[Result]]) -> str:
    columns = list(zip(*results))
    means = [statistics.geometric_mean(result.seconds for result in column) for column in columns]
    cells = [f"{sum(result.solved for result in column):>9} {mean * 1000:8.1f}" for column, mean in zip(columns, means)]
    return f"{name:12} {len(results):>8} {' '.join(cells)}" + "".join(f" {mean / means[0]:7.1f}x" for mean in means[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--step", type=int, default=1, help="take only every STEP-th formula")
    parser.add_argument("--limit", type=float, default=3, help="seconds for each formula (default: 3)")
    parser.add_argument("--alone", action="store_true", help="leave Spot out")
    options = parser.parse_args()
    tools = [[str(BINARY), "sat", "-f"], ["ltlfilt", "--satisfiable", "-q", "-F"]][: 1 if options.alone else 2]
    for tool in tools:
        if not shutil.which(tool[0]):
            sys.exit(f"{tool[0]} was not found")
    with (options.folder / "expected.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))[:: options.step]
    families: defaultdict[str, list[list[Result]]] = defaultdict(list)
    for row in rows:
        path, expected = str(options.folder / row["path"]), EXIT_CODES[row["expected"]]
        results = [attempt([*tool, path], expected, options.limit) for tool in tools]
        families[str(Path(row["path"]).parent).split("/")[0]].append(results)
        if not results[0].solved:
            print(f"not solved: {row['path']}", flush=True)
    print("family       formulas archcheck       ms" + ("" if options.alone else "      Spot       ms speed-up"))
    for name, family in families.items():
        print(summary(name, family))
    print(summary("all", [results for family in families.values() for results in family]))
    print(f"Times are geometric means, with a miss counted as {options.limit:g} s.")


if __name__ == "__main__":
    main()
