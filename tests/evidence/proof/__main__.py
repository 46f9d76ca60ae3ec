"""Proves the rules, and then each small program that the verifier accepts. See README.md."""

import argparse
import random
from collections.abc import Iterator

from .arm64_rules import ARM64, ARM64_STORES_ONLY
from .machine import Architecture, Theorem, refute
from .programs import Program, accepted, every_program
from .x86_64_rules import X86_64, X86_64_STORES_ONLY


def show(program: Program) -> str:
    code, entry = program
    return "; ".join(instruction.text for instruction in code) + f" (entered at {entry})"


def failures(architecture: Architecture, options: argparse.Namespace) -> Iterator[str]:
    for theorem in architecture.theorems:
        if claim := refute(architecture, theorem, must_finish=True):
            yield f"{theorem.name}: cannot show that {claim}"
    for mistake in architecture.mistakes:
        if not refute(architecture, mistake):
            yield f"the model finds nothing wrong with {mistake.name}"

    guards: list[Program] = [(tuple(guard), 0) for guard in architecture.guards]
    mistakes: list[Program] = [(tuple(mistake.code), 0) for mistake in architecture.mistakes]
    others = list(every_program(architecture, options.length - architecture.is_stores_only))
    if options.sample:
        others = random.Random(options.seed).sample(others, options.sample)
    programs = accepted(architecture, guards + mistakes + others)
    yield from (f"the verifier refuses {show(guard)}" for guard in guards if guard not in programs)
    for code, entry in programs:
        name = show((code, entry))
        if claim := refute(architecture, Theorem(name, code[entry:])):
            yield f"the verifier accepts {name}, but Z3 cannot show that {claim}"
    print(
        f"proof, {architecture.name}{', stores only' * architecture.is_stores_only}: "
        f"{len(architecture.theorems)} theorems and "
        f"{len(mistakes)} mistakes; of {len(guards + mistakes + others):,} programs, "
        f"{len(programs):,} accepted and put to Z3"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, required=True)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    architectures = X86_64, X86_64_STORES_ONLY, ARM64, ARM64_STORES_ONLY
    found = [f"{each.name}: {line}" for each in architectures for line in failures(each, options)]
    print(*found, f"proof: {len(found)} failures", sep="\n")
    raise SystemExit(bool(found))


if __name__ == "__main__":
    main()
