"""The benchmark's table, targets and chart, from made-up timings."""

import math
import re
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from bench.__main__ import Race, measure, parse_options, rivals
from bench.chart import MARKS, Axis, chart, panels_of
from bench.estimate import Estimate
from bench.executable import Executable
from bench.overheads import overheads
from bench.report import overhead
from bench.summary import summary, table
from bench.targets import targets
from bench.timings import Timings
from bench.workload import Workload, WorkloadError

# GCC's baseline is slower than Clang's, and neither it nor Wasmtime has the third program.
SECONDS = {
    "baseline": {"a": 0.5, "b": 0.5, "c": 0.5},
    "glibc": {"a": 0.6, "b": 0.6, "c": 0.6},
    "O2": {"a": 0.5, "b": 0.605, "c": 0.55},
    "gcc-baseline": {"a": 1.0, "b": 1.0},
    "gcc": {"a": 1.02, "b": 1.02},
    "wasmtime": {"a": 1.5, "b": 1.5},
}
OPTIONS = ["--baseline=baseline", "--programs=lua", "--rounds=2", "--link-orders=2", "--clock=cpu"]


def made_up(workload: str = "large", rounds: int = 6) -> Timings:
    return Timings(
        workload=workload,
        processor="Abacus",
        date="today",
        clock="wall",
        link_orders=6,
        baseline="baseline",
        baselines=dict.fromkeys(("glibc", "O2", "gcc", "wasmtime"), "baseline")
        | {"gcc": "gcc-baseline"},
        sandboxed=["O2", "gcc"],
        set_aside=["b"],
        seconds={c: {p: [s] * rounds for p, s in row.items()} for c, row in SECONDS.items()},
        text_sizes={c: dict.fromkeys(row, 125 if c == "O2" else 100) for c, row in SECONDS.items()},
    )


def cells(markdown: str) -> dict[str, list[str]]:
    rows = ([cell.strip(" *") for cell in line.split("|")[1:-1]] for line in markdown.splitlines())
    return {name: rest for name, *rest in rows}


class Table(unittest.TestCase):
    def test_each_column_has_its_own_baseline_and_programs(self) -> None:
        rows = cells(table([made_up()]))
        self.assertEqual(rows["Large inputs"], ["Baseline", "glibc", "LFI", "LFI, GCC", "Wasmtime"])
        self.assertEqual(rows["b †"], ["500 ms", "+20.0%", "+21.0%", "+2.0%", "+200%"])
        self.assertEqual(rows["c"], ["500 ms", "+20.0%", "+10.0%", "n/a", "n/a"])
        self.assertEqual(rows["Text growth"], ["", "n/a", "+25.0%", "+0.0%", "n/a"])

    def test_each_mean_is_of_its_own_programs(self) -> None:
        timings = made_up()
        timings.seconds["O2"]["c"] = [0.5] * 6
        rows = cells(table([timings]))
        means = [rows[name][2] for name in ("Geometric mean", "Set aside †", "The 2 that all run")]
        self.assertEqual(means, ["+6.6%", "+21.0%", "+10.0%"])

    def test_other_workloads_get_one_row_each(self) -> None:
        rows = cells(table([made_up("hello"), made_up(), made_up("test")]))
        self.assertEqual(rows["Small inputs"][2], "+10.0%")
        self.assertEqual(
            rows["Start-up of hello world"][1:4], ["+100.0 ms", "+51.7 ms", "+20.0 ms"]
        )

    def test_the_margin_holds_the_whole_interval(self) -> None:
        self.assertEqual(overhead(Estimate(*map(math.log, (1.05, 1.02, 1.06)))), "+5.0% ±3.0")
        self.assertEqual(overhead(Estimate(*map(math.log, (1.05, 1.04, 1.09)))), "+5.0% ±4.0")

    def test_an_interrupted_run_has_no_intervals_and_no_verdict_on_time(self) -> None:
        timings = made_up(rounds=2)
        self.assertIn("An interval needs 6 rounds", summary([timings]))
        self.assertEqual(cells(targets([timings]))["Geometric mean"][1:], ["+10.0%", "no interval"])


class Targets(unittest.TestCase):
    def test_figures_and_verdicts(self) -> None:
        rows = cells(targets([made_up()]))
        self.assertEqual(rows["Geometric mean"], ["+3.0%", "+10.0%", "missed"])
        self.assertEqual(rows["Worst program: b"], ["+8.0%", "+21.0%", "missed"])
        self.assertEqual(rows["Against glibc"], ["+0.0%", "-8.3%", "met"])
        self.assertNotIn("Stores only", rows)

    def test_the_worst_program_is_unsure_while_another_might_be_worse(self) -> None:
        timings = made_up()
        timings.seconds["O2"] = {"a": [0.53] * 6, "b": [0.5] * 5 + [0.55]}
        timings.text_sizes["O2"].pop("c")
        row = cells(targets([timings]))["Worst program: a"]
        self.assertEqual(row[1:], ["+6.0% ±4.0", "too close"])

    def test_the_share_of_wasmtime_is_of_the_same_programs(self) -> None:
        timings = made_up()
        timings.seconds["O2"]["c"] = [50.0] * 6
        row = cells(targets([timings]))["Share of Wasmtime's overhead"]
        self.assertEqual(row, ["0.100", "0.050 (0.050 to 0.050)", "met"])

    def test_another_baseline_has_none(self) -> None:
        self.assertEqual(targets([replace(made_up(), baseline="glibc")]), "")


class Chart(unittest.TestCase):
    def test_webassembly_leaves_the_scale_of_lfi_alone(self) -> None:
        timings = made_up()
        clang, gcc, others = panels_of(timings, overheads(timings))
        self.assertEqual(clang.span, gcc.span)
        self.assertTrue(math.log(1.21) < clang.span[1] < math.log(1.25))
        self.assertEqual(list(others.marks), ["O2", "glibc", "wasmtime"])
        self.assertGreater(others.span[1], math.log(3))

    def test_a_mark_lies_on_the_tick_of_its_value(self) -> None:
        timings = made_up()
        timings.seconds["wasmtime"]["a"] = [1.0] * 6
        svg = chart(timings)
        (tick,) = {e.get("x") for e in ElementTree.fromstring(svg) if e.text == "+100%"}
        colour, shape = MARKS[2]
        self.assertRegex(svg, rf'M{tick} [\d.]+{re.escape(shape)}" fill="{colour}"')

    def test_an_interval_stays_in_its_panel(self) -> None:
        axis = Axis((0, 1), left=100, width=50)
        self.assertEqual([axis.x(value) for value in (-3, 0.5, 3)], [100, 125, 150])


class Timing(unittest.TestCase):
    def test_a_configuration_runs_only_what_it_and_its_baseline_can(self) -> None:
        options = parse_options(
            [
                *OPTIONS,
                *("--workloads=large", "--timings=.", "--threadless=wasm"),
                *("--configs", "wasm", "gcc:own", "--unsupported", "own/c++"),
            ]
        )
        self.assertEqual(rivals(options, "large", "c"), ["baseline", "wasm", "own", "gcc"])
        self.assertEqual(rivals(options, "large", "c++"), ["baseline", "wasm"])
        self.assertEqual(rivals(options, "threaded", "c"), ["baseline", "own", "gcc"])
        self.assertEqual(rivals(options, "threaded", "c++"), [])

    def test_rounds_take_turns_through_the_link_orders_and_are_saved(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)

            def build(label: str) -> Executable:
                path = directory / label
                path.write_text(f"#!/bin/sh\necho {label} >>{directory}/log\n")
                path.chmod(0o700)
                return Executable(path, text_size=1, sandboxed=False)

            builds = {c: [build(f"{c}-1"), build(f"{c}-2")] for c in ("baseline", "O2")}
            options = parse_options(
                [*OPTIONS, "--configs=O2", "--workloads=test", "--timings", name]
            )
            timings = measure(options, "test", {"lua": Race(Workload("lua", "test"), builds)})
            runs = (directory / "log").read_text().split()
            self.assertEqual(runs, ["baseline-1", "O2-1", "O2-2", "baseline-2"])
            self.assertEqual(timings.rounds, 2)
            self.assertEqual(Timings.load(directory, "test"), timings)
            with self.assertRaisesRegex(WorkloadError, "make bench-time WORKLOAD=large"):
                Timings.load(directory, "large")
