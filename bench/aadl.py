#!/usr/bin/env python3
"""Times a release build on AADL. Run it from the project's root, on a quiet machine that has GNU time.

    aadl.py parse FOLDER     the parser, on every file below FOLDER and on generated ones; it needs `cargo`
    aadl.py instance         the whole process of `lint`, which builds the instance, on 10,000 components
    aadl.py studies FOLDER   `check` on public case studies

For the case studies, FOLDER holds copies of the GitHub repositories OpenAADL/AADLib, OpenAADL/ocarina, osate/osate2
and smaccm/smaccm, each in a folder that is named like OpenAADL-AADLib. ARCHCHECK names another binary.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from race import BINARY, median, ours, timed

PARSER = ("cargo", "run", "--quiet", "--release", "-p", "archcheck-aadl-syntax", "--example", "parse", "--")
SIZE = 10_000
PORTS = "features i: in event data port; o: out event data port;"
THREAD = f"thread T {PORTS} properties Dispatch_Protocol => Periodic; Period => 10 ms; end T;\n"
ANNEX = """annex behavior_specification {**
variables n, m: N;
states s: initial complete state; t: state;
transitions s -[on dispatch i]-> t {i?(n); m := (m + n * 2) mod 7};
t -[n > 3 and m != 0]-> s {if (n = 4) o!(n) else o!(m - 1) end if};
t -[otherwise]-> s {for (k: N in 1 .. 3) {m := m + k}; computation (1 ms)};
**};"""
HAS_ANNEX = re.compile(rb"annex\s+behavior_specification\s*\{", re.IGNORECASE)


def package(declarations: Iterable[str]) -> str:
    return f"package P public\n{''.join(declarations)}end P;\n"


def chain(category: str, name: str, parts: Iterable[str], rest: str = "") -> str:
    """A component whose parts lead from its input to its output."""
    declared = [f"p{at}: {part};\n" for at, part in enumerate(parts)]
    links = "".join(f"c{at}: port p{at - 1}.o -> p{at}.i;\n" for at in range(1, len(declared)))
    return (
        f"{category} {name} {PORTS} end {name};\n{category} implementation {name}.i subcomponents\n{''.join(declared)}"
        f"connections first: port i -> p0.i; last: port p{len(declared) - 1}.o -> o;\n{links}{rest}end {name}.i;\n"
    )


def shapes() -> dict[str, str]:
    """Models whose only root has at least SIZE components."""
    threads = ["thread T"] * SIZE
    process = chain("process", "Q", threads[:100])
    own_types = (f"thread T{at} {PORTS} properties Period => {at + 1} ms; end T{at};\n" for at in range(SIZE))
    periods = "".join(f"Period => {at + 1} ms applies to p{at};\n" for at in range(SIZE))
    levels = (chain("system", f"S{at + 1}", [f"system S{at}.i", "system S0.i"]) for at in range(SIZE // 3))
    array = f"""process Top end Top; process implementation Top.i subcomponents t: thread T [{SIZE}];
        connections c: port t.o -> t.i {{Connection_Pattern => ((Cyclic_Next));}}; end Top.i;\n"""
    links = "".join(f"c{at}: feature group p{at - 1}.up <-> p{at}.down;\n" for at in range(1, SIZE))
    groups = f"""feature group G {PORTS} a: in event port; b: out event port; end G;
        thread U features up: feature group G; down: feature group inverse of G; end U; process Top end Top;
        process implementation Top.i subcomponents {"".join(f"p{at}: thread U; " for at in range(SIZE))}
        connections {links} end Top.i;\n"""
    models: dict[str, Iterable[str]] = {
        "One chain of threads": [chain("process", "Top", threads)],
        "The same, each with a type of its own": [
            *own_types, chain("process", "Top", (f"thread T{at}" for at in range(SIZE)))
        ],
        "The same, each with an `applies to`": [chain("process", "Top", threads, f"properties {periods}")],
        "The same, joined by feature groups": [groups],
        "100 processes of 100 threads": [process, chain("system", "Top", ["process Q.i"] * 100)],
        f"{SIZE // 3:,} levels": [
            f"system L {PORTS} end L;\n", chain("system", "S0", ["system L"]), *levels,
            chain("system", "Top", [f"system S{SIZE // 3}.i"]),
        ],
        "An array in a ring": [array],
    }
    return {name: package([THREAD, *declarations]) for name, declarations in models.items()}


def parse(corpus: Path, scratch: Path) -> None:
    files = sorted(path for path in corpus.rglob("*.aadl") if path.is_file())
    if not files:
        sys.exit(f"there is no `.aadl` file in {corpus}")
    core, annexes = scratch / "core.aadl", scratch / "annexes.aadl"
    core.write_text(package(chain("process", f"Q{at}", ["thread T {Priority => 1;}"] * 20) for at in range(4000)))
    annexes.write_text(package(f"thread T{at} {PORTS}\n{ANNEX}\nend T{at};\n" for at in range(12_000)))
    # A parser that gave up early would look fast.
    ours("lint", "--syntax-only", core, annexes, runs=1)
    inputs = {
        "Public files": files,
        "Those with a Behavior Annex": [path for path in files if HAS_ANNEX.search(path.read_bytes())],
        "Generated, with no comment or indentation": [core],
        "The same, mostly Behavior Annex": [annexes],
    }
    print("| Input | Files | Size | Annexes as text | Behavior Annexes parsed |\n|---|--:|--:|--:|--:|")
    for name, paths in inputs.items():
        command = [*PARSER, *map(str, paths)]
        size, *seconds = map(float, subprocess.check_output(command, text=True).split())
        speeds = " | ".join(f"{size / 1e6 / one:.0f} MB/s" for one in seconds)
        print(f"| {name} | {len(paths):,} | {size / 1e6:.1f} MB | {speeds} |", flush=True)


def instance(scratch: Path) -> None:
    print("| Shape | Text | Components | Connections | `lint` |\n|---|--:|--:|--:|--:|")
    for name, text in shapes().items():
        path = scratch / "m.aadl"
        path.write_text(text)
        report = json.loads(ours("show", path, runs=1).output)
        if report["components"] < SIZE or report["diagnostics"]:
            sys.exit(f"{name}: this is not the model that was meant")
        run = ours("lint", path, runs=9)
        counts = f"{report['components']:,} | {report['connections']:,}"
        print(f"| {name} | {len(text) / 1e3:,.0f} kB | {counts} | {run.seconds * 1000:.0f} ms |", flush=True)


class Study(NamedTuple):
    source: str
    path: str
    options: str = ""


SOURCES = {
    "AADLib": "OpenAADL-AADLib/examples",
    "SMACCM": "smaccm-smaccm/models",
    "Ocarina": "OpenAADL-ocarina/tests/github",
    "OSATE": "osate-osate2/ba/org.osate.ba/examples",
}
MANY, FOUR = "producer_consumer_ba_many_transitions", "producer_consumer_ba_4ports_manyDispatchTriggers"
EXAMPLE = "standard_examples/ba_example_00{}.aadl".format
STUDIES = (
    *(Study("AADLib", name) for name in ("doors", "pacemaker", "minepump_ba", "robot_ba")),
    *(Study("AADLib", name) for name in ("producer_consumer_ba", "producer_consumer_ba2", MANY)),
    Study("AADLib", MANY, "--range pr_A.Computation.Compute_Spg=-20..20 --range pr_A.Producer.Data_In=-20..20"),
    Study("AADLib", FOUR),
    Study("AADLib", FOUR, "--range pr_A.Producer.Compute_Spg=0"),
    Study("SMACCM", "Pilot_Flying", "--root Pilot_Flying.Pilot_Flying_Impl"),
    Study("Ocarina", "issue_39"),
    Study("OSATE", "toy_examples/multiModalPingPong.aadl"),
    Study("OSATE", EXAMPLE(1), "--root cube.ba"),
    Study("OSATE", EXAMPLE(2)),
    Study("OSATE", EXAMPLE(3), "--root sender.v1"),
    Study("OSATE", EXAMPLE(4)),
    Study("OSATE", EXAMPLE(5), "--root push.default"),
    Study("OSATE", EXAMPLE(6), "--root merger.portbased"),
    Study("OSATE", EXAMPLE(6), "--root merger.portbased --range p1=0..9 --range p2=0..9"),
    Study("OSATE", EXAMPLE(7)),
)


def studies(corpus: Path) -> None:
    library = corpus / "OpenAADL-AADLib/src"
    print("| Model | Options | States | Time | Memory | Verdict |\n|---|---|--:|--:|--:|---|")
    for source, path, options in STUDIES:
        model = corpus / SOURCES[source] / path
        command = [BINARY, "check", model, "--library", library, "--timeout", "10s", "--json", *options.split()]
        run = timed(command)
        if run.seconds < 2:
            run = median(command)
        report = json.loads(run.output)
        if "verdict" not in report:
            sys.exit(f"{model}: {report['diagnostics'][0]['message']}")
        broken = dict.fromkeys(result["name"] for result in report["results"] if result["verdict"] == "fails")
        verdict = ": ".join(filter(None, [report["verdict"], ", ".join(broken)]))
        figures = f"{report.get('states', 0):,} | {run.seconds:.2f} s | {run.megabytes:.0f} MB"
        print(f"| {source} `{model.stem}` | {options and f'`{options}`'} | {figures} | {verdict} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        match sys.argv[1:]:
            case ["parse", folder]:
                parse(Path(folder), Path(temporary))
            case ["instance"]:
                instance(Path(temporary))
            case ["studies", folder]:
                studies(Path(folder))
            case _:
                sys.exit(__doc__)
