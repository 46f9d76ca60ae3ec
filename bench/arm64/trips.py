"""Finds one trip round a loop, in a compiler's assembly and in what the rewriter makes of it."""

import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.arm64.assembly import Instruction
from bench.arm64.profile import INSTRUCTION_SIZE, Profile
from bench.workload import BUILDS, ROOT

# A loop is hot if its usual trip is this much of all that its program executes.
LEAST_SHARE = 0.005

Trip = list[Instruction]


@dataclass(frozen=True)
class Loop:
    name: str
    before: Trip
    after: Trip
    share: float = 0.0


@dataclass
class Function:
    code: list[Instruction] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)

    def headers(self) -> list[str]:
        """The labels that a branch goes back to."""
        branches = ((at, it) for at, it in enumerate(self.code) if it.is_branch and it.operands)
        return sorted(
            {it.target for at, it in branches if self.labels.get(it.target, at + 1) <= at}
        )

    def walk(self, header: str, is_taken: Callable[[int, int], bool]) -> list[int]:
        """The positions from `header` back to it. A call or an inner loop leaves none."""
        path: list[int] = []
        at = self.labels[header]
        while at < len(self.code) and at not in path:
            path.append(at)
            it = self.code[at]
            if not it.is_branch:
                at += 1
            elif (it.mnemonic == "b" or it.is_conditional) and it.target in self.labels:
                target = self.labels[it.target]
                at = target if it.mnemonic == "b" or is_taken(at, target) else at + 1
            else:
                return []
        return path if at == path[0] else []

    def retrace(self, header: str, choices: Sequence[bool]) -> list[int]:
        """The same, where it is known which of the conditional branches are taken."""
        remaining = iter(choices)
        return self.walk(header, lambda *_: next(remaining, False))


def read_functions(assembly: str) -> dict[str, Function]:
    functions: dict[str, Function] = {}
    function = Function()
    for line in assembly.splitlines():
        if label := re.match(r"([\w.$]+):", line):
            if label[1].startswith(".L"):
                function.labels[label[1]] = len(function.code)
            else:
                function = functions[label[1]] = Function()
        elif re.match(r"\s+[a-z]", line):
            function.code.append(Instruction.parse(line))
    return functions


def both_ways(source: Path, level: int) -> dict[str, tuple[Function, Function]]:
    """Each function, before and after the rewriter."""
    command = [
        str(ROOT / "build/bin/lfi-rewrite"),
        "--arch=aarch64",
        f"--level={level}",
        str(source),
    ]
    after = read_functions(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout
    )
    before = read_functions(source.read_text())
    return {name: (function, after[name]) for name, function in before.items() if name in after}


def loops_of(
    before: Function, after: Function, runs: Sequence[int]
) -> Iterator[tuple[str, Trip, Trip, int]]:
    """Takes each branch's likelier side. Gives a header, both trips, and how many there were."""

    def is_likely(at: int, target: int) -> bool:
        taken, skipped = (min([runs[at], *runs[it : it + 1]]) for it in (target, at + 1))
        if at + 1 not in after.labels.values():
            taken = runs[at] - skipped
        return taken > skipped or (taken == skipped and target <= at)

    seen: list[set[int]] = []
    for header in after.headers():
        path = after.walk(header, is_likely)
        if not path or set(path) in seen or header not in before.labels:
            continue
        seen.append(set(path))
        tests = [at for at in path if after.code[at].is_conditional]
        choices = [is_likely(at, after.labels[after.code[at].target]) for at in tests]
        if original := before.retrace(header, choices):
            trips = min(runs[at] for at in path)
            yield (
                header,
                [before.code[at] for at in original],
                [after.code[at] for at in path],
                trips,
            )


def shapes(level: int) -> list[Loop]:
    """The loops of shapes.s. Each function there has one, whose only test is at its end."""
    loops = []
    for name, (before, after) in both_ways(Path(__file__).with_name("shapes.s"), level).items():
        (header,) = before.headers()
        trips = ([it.code[at] for at in it.retrace(header, [True])] for it in (before, after))
        loops.append(Loop(name, next(trips), next(trips)))
    return loops


def hot_functions(executable: Path, profile: Profile) -> dict[str, list[int]]:
    """How often each instruction ran, in the functions that could hold a hot loop."""
    command = ["llvm-nm-19", "--print-size", "--defined-only", str(executable)]
    symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    least = LEAST_SHARE * profile.total()
    functions = {}
    for address, size, name in re.findall(r"^(\w+) (\w+) [tTW] (.*)", symbols, re.MULTILINE):
        start = int(address, 16)
        runs = [profile[at] for at in range(start, start + int(size, 16), INSTRUCTION_SIZE)]
        if sum(runs) >= least:
            functions[name] = runs
    return functions


def hot_loops(program: str, executable: Path, profile: Profile) -> Iterator[Loop]:
    """Those of the program's own source, whose assembly the build has kept."""
    hot = hot_functions(executable, profile)
    for source in sorted((BUILDS / "arm64-assembly/objects" / program).rglob("*.s")):
        if hot.keys().isdisjoint(re.findall(r"^([\w.$]+):", source.read_text(), re.MULTILINE)):
            continue
        for name, pair in both_ways(source, level=3).items():
            # Static functions may share a name.
            if name in hot and len(hot[name]) == len(pair[1].code):
                for header, before, after, trips in loops_of(*pair, runs=hot.pop(name)):
                    share = trips * len(after) / profile.total()
                    if share >= LEAST_SHARE:
                        yield Loop(f"{program} {name} {header}", before, after, share)
