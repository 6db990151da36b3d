"""Tests `archcheck translate` against Spot with ltlcross, on seeded random LTL and PSL.

usage: ltlcross.py ARCHCHECK [SEED]

Spot's tools must be on PATH. Spot has no past operators, aborts or clocks, so `cargo test` alone covers those.
"""

import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

LTL_FORMULAS, PSL_FORMULAS = 300, 300

# Our spelling and Spot's. {f} and {g} are formulas, {r} and {s} sequences, and {b} is a Boolean.
Pair = tuple[str, str]
FORMULAS = [
    ("not {f}", "!{f}"),
    ("{f} and {g}", "{f} & {g}"),
    ("{f} or {g}", "{f} | {g}"),
    ("always {f}", "G {f}"),
    ("never ({f} or false)", "G !{f}"),
    ("eventually! ({f} or false)", "F {f}"),
    ("next! {f}", "X {f}"),
    ("next_a[1:2]{f}", "X {f} & X X {f}"),
    ("next_e![0:1]{f}", "{f} | X {f}"),
    ("next_event({b}){f}", "!{b} W ({b} & {f})"),
    ("next_event!({b})[2]{f}", "!{b} U ({b} & X (!{b} U ({b} & {f})))"),
    ("{f} until {g}", "{f} W {g}"),
    ("{f} until!_ {g}", "{f} U ({f} & {g})"),
    ("{f} before {g}", "!{g} W ({f} & !{g})"),
    ("{f} before!_ {g}", "!{g} U {f}"),
] + 3 * [
    ("{{{r}}}!", "{{{r}}}<>-> 1"),
    ("{{{r}}} |-> {f}", "{{{r}}}[]-> {f}"),
    ("{{{r}}} |=> {f}", "{{{r};1}}[]-> {f}"),
    ("always {{{r}}} |-> {f}", "G({{{r}}}[]-> {f})"),
    ("never {{{r}}}", "{{1[*];{r}}}[]-> 0"),
    # Spot departs from PSL on a weak sequence that cannot match, or matches the empty word. {p} always can match.
    ("{{{p}; {b}}}", "{{{p};{b}}}"),
]
PLAIN = [
    ("{r}; {s}", "{r};{s}"),
    ("{r}; {s}", "{r};{s}"),
    ("{r} | {s}", "{r}|{s}"),
    ("{r}[*]", "{r}[*]"),
    ("{r}[+]", "{r}[+]"),
    ("{r}[*1:2]", "{r}[*1..2]"),
    ("{{{r}; {s}}}[*]", "{{{r};{s}}}[*]"),
    ("{b}[->1:2]", "{b}[->1..2]"),
    ("{b}[=1]", "{b}[=1]"),
]
SEQUENCES = PLAIN + [
    ("{r} : {s}", "{r}:{s}"),
    ("{r} && {s}", "{r}&&{s}"),
    ("{r} & {s}", "{r}&{s}"),
    ("{r} within {s}", "{{1[*];{r};1[*]}}&&{s}"),
]
BOOLEANS = ["(a)", "(b)", "(c)", "(!a)", "(!b)", "(a & c)", "(b | !c)"]


def fill(shape: Pair, frame: str, **parts: Pair) -> Pair:
    ours, spots = (frame % shape[side].format(**{key: part[side] for key, part in parts.items()}) for side in (0, 1))
    return ours, spots


def boolean() -> Pair:
    text = random.choice(BOOLEANS)
    return text, text


def sequence(shapes: list[Pair], depth: int) -> Pair:
    if depth == 0 or random.random() < 0.2:
        return fill(boolean(), "{%s}")
    r, s = sequence(shapes, depth - 1), sequence(shapes, depth - 1)
    return fill(random.choice(shapes), "{%s}", r=r, s=s, b=boolean())


def formula(depth: int) -> Pair:
    if depth == 0:
        return boolean()
    f, g = formula(depth - 1), formula(depth - 1)
    return fill(random.choice(FORMULAS), "(%s)", f=f, g=g, r=sequence(SEQUENCES, 2), p=sequence(PLAIN, 2), b=boolean())


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def cross(formulas: str, translator: str) -> subprocess.CompletedProcess[str]:
    options = ["--quiet", "--allow-dups", "--stop-on-error", "--fail-on-timeout", "--timeout=30", "--states=50"]
    command = ["ltlcross", *options, "--reference=ltl2tgba --low --any", translator]
    return subprocess.run(command, input=formulas, capture_output=True, text=True, check=False)


def expect_agreement(kind: str, formulas: str, translator: str) -> None:
    result = cross(formulas, translator)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}ltlcross: archcheck and Spot disagree on {kind}")
    print(f"ltlcross: archcheck and Spot agree on {len(formulas.splitlines())} {kind} formulas and their negations")


def check_psl(archcheck: str, folder: Path) -> None:
    """ltlcross knows only Spot's spelling, so our automata wait in a folder in the order in which it asks for them."""
    pairs = [formula(2) for _ in range(PSL_FORMULAS)]
    for at, text in enumerate(sign + ours for ours, _ in pairs for sign in ("", "not ")):
        (folder / f"{at:06}").write_text(output(archcheck, "translate", text))
    take_first = f'set -- {shlex.quote(str(folder))}/*; mv "$1" %O # %f'
    expect_agreement("PSL", "".join(f"{spots}\n" for _, spots in pairs), take_first)
    if any(folder.iterdir()):
        sys.exit("ltlcross: some PSL formulas were not checked")


def main(archcheck: str, seed: str = "1") -> None:
    random.seed(seed)
    formulas = output("randltl", f"--seed={seed}", f"--formulas={LTL_FORMULAS}", "--tree-size=8..22", "4")
    translate = f"{shlex.quote(archcheck)} translate"
    if "nonempty" not in cross(formulas, f"{translate} 'X('%f')' >%O").stderr:
        sys.exit("ltlcross: a translator that is one cycle late was not caught")
    expect_agreement("LTL", formulas, f"{translate} %f >%O")
    with tempfile.TemporaryDirectory() as folder:
        check_psl(archcheck, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
