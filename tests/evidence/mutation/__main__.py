"""Checks that the verifier's tests catch its mutants. README.md describes the run."""

import argparse
import math
import os
import queue
import random
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .operators import from_cargo_mutants, weakenings
from .scratch import Compiler, Outcome, Scratch
from .source import OUT_OF_SCOPE, File, Mutant, read_files
from .switches import SwitchedFile, switched_expression

EQUIVALENT = Path(__file__).with_name("equivalent.txt")
ORIGINAL = 0
# A run in which fewer of the mutants compile shows nothing.
LEAST_VIABLE = 0.75


def list_mutants(files: list[File], cargo_mutants: str | None) -> dict[str, Mutant]:
    """Names each mutant. Where two would have one name, they are numbered."""
    found = [mutant for file in files for mutant in weakenings(file)]
    own = len(found)
    found += from_cargo_mutants(cargo_mutants, files) if cargo_mutants else []
    named: dict[str, Mutant] = {}
    seen: Counter[str] = Counter()
    for mutant in dict.fromkeys(found):
        if not OUT_OF_SCOPE.match(mutant.place()):
            seen[name := mutant.description()] += 1
            named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = mutant
    theirs = len(set(found[own:]) & set(named.values()))
    print(f"mutation: {len(named)} mutants, {theirs} of them from cargo-mutants", flush=True)
    return named


def build_switched(scratch: Scratch, files: list[File], mutants: list[Mutant]) -> dict[Mutant, int]:
    """Builds in as many of `mutants` as will compile together, and gives their numbers."""
    kept = dict(enumerate(filter(switched_expression, mutants), ORIGINAL + 1))
    while True:
        switched = {scratch.source / file.name: SwitchedFile(file, kept) for file in files}
        errors = scratch.build({each.file.name: each.text for each in switched.values()})
        if not errors:
            return {mutant: number for number, mutant in kept.items()}
        blamed = {
            number
            for error in errors
            for path, file in switched.items()
            for number in file.blame(at for where, at in error.places if where == path)
        }
        if not blamed:
            raise SystemExit(errors[0].message)
        kept = {number: mutant for number, mutant in kept.items() if number not in blamed}


class Suite:
    """The tests that the unchanged verifier passes in a build, quickest first."""

    def __init__(self, scratch: Scratch) -> None:
        self.seconds = {}
        for test in scratch.list_tests():
            # The first run fills the cache of assembled programs.
            for _ in range(2):
                outcome, self.seconds[test] = scratch.run(test, ORIGINAL, 600)
                if outcome != Outcome.SURVIVED:
                    raise SystemExit(f"{test} fails without any mutant, in {scratch.program}")

    def judge(self, scratch: Scratch, number: int) -> Outcome:
        for test, seconds in sorted(self.seconds.items(), key=lambda each: each[1]):
            outcome, _ = scratch.run(test, number, math.ceil(1 + 20 * seconds))
            if outcome != Outcome.SURVIVED:
                return outcome
        return Outcome.SURVIVED


def judge_all(files: list[File], mutants: list[Mutant], work: Path, jobs: int) -> Iterator[Outcome]:
    compiler = Compiler()
    together = Scratch(compiler, work / "together", ["-Copt-level=1"])
    numbers = build_switched(together, files, mutants)
    quick_suite = Suite(together)

    idle: queue.Queue[Scratch] = queue.Queue()
    for job in range(jobs):
        directory = work / f"alone-{job}"
        idle.put(scratch := Scratch(compiler, directory, [f"-Cincremental={directory}/cache"]))
    if errors := scratch.build({}):
        raise SystemExit(errors[0].message)
    slow_suite = Suite(scratch)

    def judge(mutant: Mutant) -> Outcome:
        if mutant in numbers:
            return quick_suite.judge(together, numbers[mutant])
        scratch = idle.get()
        try:
            if scratch.build({mutant.file.name: mutant.applied()}):
                return Outcome.UNVIABLE
            return slow_suite.judge(scratch, ORIGINAL)
        finally:
            idle.put(scratch)

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(judge, mutants)


def read_equivalent() -> set[str]:
    paragraphs = [text.splitlines() for text in EQUIVALENT.read_text().split("\n\n")]
    if not all(lines[0].startswith("#") for lines in paragraphs):
        raise SystemExit(f"{EQUIVALENT}: each paragraph must start with its reason")
    return {line for lines in paragraphs for line in lines if not line.startswith("#")}


def read_log(log: Path) -> dict[str, Outcome]:
    rows = (line.split("\t") for line in log.read_text().splitlines())
    return {name: Outcome(outcome) for outcome, name in rows}


def report(outcomes: dict[str, Outcome], mutants: dict[str, Mutant], is_whole_list: bool) -> bool:
    equivalent = read_equivalent()
    survivors = {name for name, outcome in outcomes.items() if outcome == Outcome.SURVIVED}
    stale = equivalent - survivors if is_whole_list else equivalent & outcomes.keys() - survivors
    stale -= mutants.keys() - outcomes.keys()
    for name, mutant in mutants.items():
        if name in survivors - equivalent:
            print(f"No test catches, at line {mutant.line()}: {name}")
    for name in sorted(stale):
        print(f"Caught or gone, but still in {EQUIVALENT.name}: {name}")
    counts = Counter(outcomes.values())
    failures = len(survivors - equivalent) + len(stale)
    if failures:
        print("To try one again: make evidence-mutation ONLY='FILE FUNCTION:'")
    print(
        f"mutation: tried: {len(outcomes)},",
        *(f"{kind.value}: {counts[kind]}," for kind in Outcome if kind != Outcome.SURVIVED),
        f"equivalent: {len(survivors & equivalent)}, failures: {failures}",
    )
    if len(outcomes) - counts[Outcome.UNVIABLE] <= LEAST_VIABLE * len(outcomes):
        raise SystemExit("Too few mutants compiled.")
    return failures == 0


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a directory for the builds and the log")
    parser.add_argument("--cargo-mutants", help="the program; without it, only our own mutants")
    parser.add_argument("--only", default="", help="a regular expression for mutants' names")
    parser.add_argument("--sample", type=int, help="try only so many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--resume", action="store_true", help="trust the log, but for survivors")
    options = parser.parse_args()
    work = options.work.resolve()
    if not options.resume:
        shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True, exist_ok=True)

    files = read_files()
    mutants = list_mutants(files, options.cargo_mutants)
    chosen = [name for name in mutants if re.search(options.only, name)]
    if options.sample:
        chosen = random.Random(options.seed).sample(chosen, min(options.sample, len(chosen)))

    with (work / "outcomes.tsv").open("a", buffering=1) as log:
        logged = read_log(Path(log.name))
        outcomes = {name: logged.get(name, Outcome.SURVIVED) for name in chosen}
        pending = [name for name in chosen if outcomes[name] == Outcome.SURVIVED]
        judged = judge_all(files, [mutants[name] for name in pending], work, options.jobs)
        for name, outcome in zip(pending, judged, strict=True):
            outcomes[name] = outcome
            print(outcome.value, name, sep="\t", file=log)
    return report(outcomes, mutants, is_whole_list=bool(options.cargo_mutants))


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
