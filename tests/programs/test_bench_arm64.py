"""Tests the ARM64 benchmarks, and holds the rewriter to the cheapest forms of the usual loops."""

import unittest

from bench.arm64.assembly import Instruction
from bench.arm64.count import growth_table
from bench.arm64.kinds import Kind, kind_of
from bench.arm64.paths import time_loops
from bench.arm64.trips import loops_of, read_functions, shapes


class Growth(unittest.TestCase):
    def test_means_are_geometric_and_keep_those_set_aside_apart(self) -> None:
        table = growth_table({"lua": [1000, 1440], "xz": [2000, 2000]}, ["Full"], "K", 1000)
        _, _, *rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
        expected = [
            ["lua", "1 K", "+44.0%"],
            ["xz †", "2 K", "+0.0%"],
            ["Geometric mean", "", "+20.0%"],
            ["Set aside †", "", "+0.0%"],
            ["The others", "", "+44.0%"],
        ]
        self.assertEqual([row[1:-1] for row in rows], expected)


class Kinds(unittest.TestCase):
    def test_guards_are_told_from_the_programs_own_additions(self) -> None:
        lines = {
            "add w8, w1, w2, lsl #2": Kind.INDEX,
            "ldr w8, [x15, w8, uxtw]": None,
            "add w9, w1, w2": None,
            "sub w10, w1, #4": Kind.OFFSET,
            "str w9, [x15, w10, uxtw]": None,
            "adrp x9, 0x1000": None,
            "add w9, w9, #16": None,
            "add x13, x15, w9, uxtw": Kind.POINTER,
            "ldp x0, x1, [x13]": None,
            "add x18, x15, w0, uxtw": Kind.BRANCH,
            "blr x18": None,
            "ldur xzr, [sp, #-8]": Kind.STACK,
            "add x30, x15, w30, uxtw": Kind.RETURN,
        }
        code = {4 * number: Instruction.parse(line) for number, line in enumerate(lines)}
        self.assertEqual([kind_of(code, address) for address in code], list(lines.values()))


class Loops(unittest.TestCase):
    def test_a_trip_takes_the_likelier_side(self) -> None:
        text = "f:\n.L1:\n\tcbz x0, .L2\n\tmul x1, x1, x1\n.L2:\n\tcbnz x2, .L1\n\tret"
        function = read_functions(text)["f"]
        for inside, length in ((1, 2), (9, 3)):
            ((_, before, after, _),) = loops_of(function, function, [10, inside, 10, 1])
            self.assertEqual((len(before), len(after)), (length, length))

    def slow_shapes(self, level: int) -> list[str]:
        return [it.loop.name for it in time_loops(shapes(level)) if it.slow_loads]

    def test_only_a_wide_pair_has_a_cheaper_form(self) -> None:
        self.assertEqual(self.slow_shapes(3), ["list_by_pair"])

    def test_the_cheaper_forms_that_level_2_lacks_are_found(self) -> None:
        expected = ["list_at_8", "list_at_24", "list_by_pair", "array_field", "array_by_pair"]
        self.assertEqual(self.slow_shapes(2), [*expected, "state_by_row", "state_by_sum"])
