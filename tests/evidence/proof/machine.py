"""What both architectures' models share: a slot, faults, and the claims that a run has to meet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import z3

from .constants import CHECKED_EDGE, CHECKED_SLOT, EDGE, SLOT

# A number, or one of Z3's 64-bit terms. A fact is one of its Boolean terms.
Word = Any
Fact = Any


def unknown() -> Word:
    return z3.FreshConst(z3.BitVecSort(64))


def low_half(word: Word) -> Word:
    return word & 0xFFFFFFFF


def between(word: Word, least: int, most: int) -> Fact:
    """Compares as signed numbers."""
    return z3.And(word >= least, word <= most)


class Machine:
    """Any slot, with any text that the verifier's rules for structure allow. Memory is not kept:
    a load gives an unknown value, as it would if another thread were writing."""

    def __init__(self, page: int) -> None:
        self.base, self.text_start, self.text_end = unknown(), unknown(), unknown()
        self.given = [
            self.base & (SLOT - 1) == 0,
            (self.text_start | self.text_end) & (page - 1) == 0,
            between(self.text_start, CHECKED_EDGE, CHECKED_SLOT - CHECKED_EDGE),
            between(self.text_end, CHECKED_EDGE, CHECKED_SLOT - CHECKED_EDGE),
            self.text_start < self.text_end,
        ]
        self.has_not_faulted: Fact = z3.BoolVal(True)
        self.claims: list[tuple[str, Fact]] = []

    def in_slot(self, address: Word, margin: int = 0) -> Fact:
        return z3.ULT(address - self.base + margin, SLOT + 2 * margin)

    def in_text(self, offset: Word) -> Fact:
        return z3.And(z3.ULE(self.text_start, offset), z3.ULT(offset, self.text_end))

    def claim(self, name: str, fact: Fact) -> None:
        self.claims.append((name, z3.Implies(self.has_not_faulted, fact)))

    def touch(self, address: Word, size: Word, faults: Fact = True) -> None:
        """An access. Unless it `faults` in an edge, the program goes on whatever it touched."""
        ends = (address, address + size - 1)
        self.claim(
            "the access is in the slot or an edge",
            z3.And([self.in_slot(end, EDGE) for end in ends]),
        )
        is_mapped = z3.And([self.in_slot(end, -EDGE) for end in ends])
        self.has_not_faulted = z3.And(self.has_not_faulted, z3.Implies(faults, is_mapped))

    def invariants(self, waiting: str) -> Fact:
        """What holds at a valid target, while the registers named in `waiting` wait."""
        raise NotImplementedError

    def branch(self, is_safe: Fact) -> None:
        self.claim("the branch leads to a valid target, or faults", is_safe)
        self.claim("the invariants hold at the branch", self.invariants(""))


@dataclass(frozen=True)
class Instruction:
    """`text` is its assembly, if its operands are numbers."""

    text: str
    run: Callable[[Any], None]


@dataclass(frozen=True)
class Theorem:
    """From any state that has the invariants, `code` meets its claims, and has them again."""

    name: str
    code: Sequence[Instruction]
    given: Fact = True
    waiting_before: str = ""
    waiting_after: str = ""


@dataclass(frozen=True)
class Architecture:
    name: str
    elf_machine: int
    map_distance: int
    machine: Callable[[], Machine]
    theorems: Sequence[Theorem]
    # Programs that are unsafe, which Z3 has to refute and the verifier to refuse.
    mistakes: Sequence[Theorem]
    # Instructions, sound and unsound, from which `accepted.py` makes programs.
    alphabet: Sequence[Instruction]
    guards: Sequence[Sequence[Instruction]]
    is_stores_only: bool = False

    def with_free_loads(
        self, loads: Sequence[Instruction], mistakes: dict[str, list[Instruction]]
    ) -> "Architecture":
        """Stores-only mode. Its `loads` claim nothing and end no wait, so the theorems serve."""
        return replace(
            self,
            theorems=[],
            mistakes=[Theorem(name, code) for name, code in mistakes.items()],
            alphabet=[*self.alphabet, *loads, *(one for code in mistakes.values() for one in code)],
            guards=[*self.guards, loads],
            is_stores_only=True,
        )


def refute(architecture: Architecture, theorem: Theorem, must_finish: bool = False) -> str | None:
    """The claim that `theorem` can break, if any."""
    machine = architecture.machine()
    solver = z3.SolverFor("QF_UFBV")
    solver.add(theorem.given, machine.invariants(theorem.waiting_before))
    for instruction in theorem.code:
        instruction.run(machine)
    machine.claim("the invariants hold afterwards", machine.invariants(theorem.waiting_after))
    solver.add(machine.given)
    if must_finish and solver.check(machine.has_not_faulted) != z3.sat:
        return "it can run at all"
    solver.add(z3.Not(z3.And([fact for _, fact in machine.claims])))
    verdict = solver.check()
    if verdict == z3.unknown:
        raise SystemExit(f"Z3 cannot decide '{theorem.name}': {solver.reason_unknown()}")
    if verdict == z3.unsat:
        return None
    model = solver.model()
    return next(name for name, fact in machine.claims if z3.is_false(model.eval(fact, True)))
