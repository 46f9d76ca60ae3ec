"""Finds what the verifier's tests make of mutants of its code."""

import math
import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .scratch import Compiler, Outcome, Scratch
from .source import File, Mutant
from .switches import SwitchedFile, switched_expression

# The number that chooses no mutant.
ORIGINAL = 0
# How many times its usual CPU time a test may take.
PATIENCE = 20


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
            outcome, _ = scratch.run(test, number, math.ceil(1 + PATIENCE * seconds))
            if outcome != Outcome.SURVIVED:
                return outcome
        return Outcome.SURVIVED


def judge_all(files: list[File], mutants: list[Mutant], work: Path, jobs: int) -> Iterator[Outcome]:
    compiler = Compiler()
    together = Scratch(compiler, work / "together", ["-Copt-level=1"])
    numbers = build_switched(together, files, mutants)
    shared_suite = Suite(together)

    idle: queue.Queue[Scratch] = queue.Queue()
    for job in range(jobs):
        directory = work / f"alone-{job}"
        idle.put(scratch := Scratch(compiler, directory, [f"-Cincremental={directory}/cache"]))
    if errors := scratch.build({}):
        raise SystemExit(errors[0].message)
    lone_suite = Suite(scratch)

    def judge(mutant: Mutant) -> Outcome:
        if mutant in numbers:
            return shared_suite.judge(together, numbers[mutant])
        scratch = idle.get()
        try:
            if scratch.build({mutant.file.name: mutant.applied()}):
                return Outcome.UNVIABLE
            return lone_suite.judge(scratch, ORIGINAL)
        finally:
            idle.put(scratch)

    pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(judge, mutants)
    finally:
        pool.shutdown(cancel_futures=True)
