"""Checks that the verifier's tests catch its mutants. README.md describes the run."""

import argparse
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from .judge import judge_all
from .operators import from_cargo_mutants, weakenings
from .rows import Workspace, weakened_rows
from .scratch import Outcome
from .source import OUT_OF_SCOPE, Mutant, read_files

EQUIVALENT = Path(__file__).with_name("equivalent.txt")


def name_each(mutants: list[Mutant]) -> dict[str, Mutant]:
    """Leaves out those that are out of scope. Where two would have one name, they are numbered."""
    named: dict[str, Mutant] = {}
    seen: Counter[str] = Counter()
    for mutant in dict.fromkeys(mutants):
        if not OUT_OF_SCOPE.match(mutant.place()):
            seen[name := mutant.description()] += 1
            named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = mutant
    return named


def read_equivalent() -> set[str]:
    paragraphs = [text.splitlines() for text in EQUIVALENT.read_text().split("\n\n")]
    if not all(lines[0].startswith("#") for lines in paragraphs):
        raise SystemExit(f"{EQUIVALENT}: each paragraph must start with its reason")
    return {line for lines in paragraphs for line in lines if not line.startswith("#")}


def read_log(log: Path) -> dict[str, Outcome]:
    rows = (line.split("\t") for line in log.read_text().splitlines())
    return {name: Outcome(outcome) for outcome, name in rows}


def find_failures(outcomes: dict[str, Outcome], known: Collection[str] | None) -> list[str]:
    """`known` has the name of every mutant, tried or not, if all of them have been listed."""
    equivalent = read_equivalent()
    failures = []
    for name, outcome in outcomes.items():
        if outcome == Outcome.SURVIVED and name not in equivalent:
            failures.append(f"No test catches: {name}")
        elif outcome != Outcome.SURVIVED and name in equivalent:
            failures.append(f"In {EQUIVALENT.name}, but {outcome.value}: {name}")
    gone = sorted(equivalent.difference(known)) if known else []
    failures += [f"In {EQUIVALENT.name}, but gone: {name}" for name in gone]
    if sum(outcome != Outcome.UNVIABLE for outcome in outcomes.values()) <= len(outcomes) / 2:
        failures.append("Too few mutants were built for the run to show anything")
    return failures


def print_counts(source: str, outcomes: list[Outcome]) -> None:
    counts = ", ".join(f"{outcomes.count(kind)} {kind.value}" for kind in Outcome)
    if outcomes:
        print(f"mutation: {len(outcomes):>4} {source}: {counts}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a directory for the builds and the log")
    parser.add_argument("--cargo-mutants", help="the program; without it, only our own mutants")
    parser.add_argument("--only", help="try the mutants whose names match this regular expression")
    parser.add_argument("--sample", type=int, help="how many mutants of the code to try")
    parser.add_argument("--rows", type=int, default=0, help="how many rows of each kind to weaken")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--resume", action="store_true", help="trust the log, but for survivors")
    return parser.parse_args()


def choose(mutants: dict[str, Mutant], count: int | None, options: argparse.Namespace) -> list[str]:
    names = [name for name in mutants if re.search(options.only or "", name)]
    if count is None or count >= len(names):
        return names
    return random.Random(options.seed).sample(names, count)


def main() -> int:
    options = parse_options()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)

    files = read_files()
    ours = [mutant for file in files for mutant in weakenings(file)]
    theirs = list(from_cargo_mutants(options.cargo_mutants, files)) if options.cargo_mutants else []
    code = name_each(ours + theirs)
    kinds = [name_each(kind) for kind in weakened_rows()]
    rows = {name: mutant for kind in kinds for name, mutant in kind.items()}
    chosen_code = choose(code, options.sample, options)
    chosen_rows = [name for kind in kinds for name in choose(kind, options.rows, options)]

    with (work / "outcomes.tsv").open("a" if options.resume else "w", buffering=1) as log:
        logged = read_log(Path(log.name))
        outcomes = {name: logged.get(name, Outcome.SURVIVED) for name in chosen_code + chosen_rows}

        def record(names: list[str], results: Iterable[Outcome]) -> None:
            for name, outcome in zip(names, results, strict=True):
                outcomes[name] = outcome
                print(outcome.value, name, sep="\t", file=log)

        if pending := [name for name in chosen_code if outcomes[name] == Outcome.SURVIVED]:
            record(pending, judge_all(files, [code[name] for name in pending], work, options.jobs))
        if pending := [name for name in chosen_rows if outcomes[name] == Outcome.SURVIVED]:
            workspace = Workspace(work / "rows")
            record(pending, (workspace.judge(rows[name]) for name in pending))

    failures = find_failures(outcomes, code | rows if theirs else None)
    if failures:
        print(
            *failures, "To try one again: make evidence-mutation ONLY='PART OF ITS NAME'", sep="\n"
        )
    listed = set(theirs)
    print_counts(
        "from cargo-mutants", [outcomes[name] for name in chosen_code if code[name] in listed]
    )
    print_counts(
        "from operators.py", [outcomes[name] for name in chosen_code if code[name] not in listed]
    )
    print_counts(f"of {len(rows)} weakened rows", [outcomes[name] for name in chosen_rows])
    print(f"mutation: failures (unexplained survivors, stale entries): {len(failures)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
