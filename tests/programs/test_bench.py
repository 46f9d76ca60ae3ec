"""The benchmark's arithmetic, and that it notices a build that misbehaves."""

import math
import random
import sys
import tempfile
import unittest
from pathlib import Path

from bench.__main__ import Race
from bench.estimate import hodges_lehmann, mean_of, signed_rank_critical_value, time_ratio
from bench.executable import Executable
from bench.unix.__main__ import target
from bench.unix.rows import Row
from bench.workload import Workload, WorkloadError

# Like flac, it refuses to replace its output. It ends only once its rival has started.
STAND_IN = """#!{python}
import pathlib, signal, sys, time
signal.alarm(60)
if "-o" in sys.argv:
    open(sys.argv[sys.argv.index("-o") + 1], "x").close()
ours = pathlib.Path(sys.argv[0])
ours.with_suffix(".started").touch()
while not ours.with_name("{rival}.started").exists():
    time.sleep(0.01)
for _ in range({work}):
    pass
"""


class Estimates(unittest.TestCase):
    def test_critical_values_match_the_published_table(self) -> None:
        for count, value in {6: 0, 10: 8, 20: 52, 30: 137}.items():
            self.assertEqual(signed_rank_critical_value(count), value)

    def test_outliers_barely_move_the_estimate(self) -> None:
        estimate = time_ratio([1.05] * 18 + [3.0] * 2, [1.0] * 20, link_orders=20)
        self.assertAlmostEqual(math.exp(estimate.value), 1.05)
        self.assertAlmostEqual(math.exp(estimate.high), 1.05)

    def test_repeating_link_orders_does_not_narrow_the_interval(self) -> None:
        times = [1.0, 1.02, 1.03, 1.05, 1.06, 1.09]
        self.assertEqual(time_ratio(times * 5, [1.0] * 30, 6), time_ratio(times, [1.0] * 6, 6))

    def test_intervals_hold_the_truth_about_as_often_as_they_claim(self) -> None:
        noise = random.Random(1)
        programs = [hodges_lehmann([noise.gauss() for _ in range(20)]) for _ in range(2000)]
        means = [mean_of(programs[i : i + 5]) for i in range(0, len(programs), 5)]
        for estimates in (programs, means):
            coverage = sum(e.low <= 0 <= e.high for e in estimates) / len(estimates)
            self.assertTrue(0.92 < coverage < 0.98, coverage)


class Targets(unittest.TestCase):
    def test_a_verdict_needs_the_whole_interval(self) -> None:
        ours = [10e-9, 11e-9, 12e-9, 13e-9, 14e-9, 15e-9]
        linux = [120e-9] * len(ours)
        for speed_up, nanoseconds, verdict in (
            (7, 16, "met"),
            (9, 13, "too close"),
            (13, 9, "missed"),
        ):
            relative = Row("", "", "", least_speed_up=speed_up)
            absolute = Row("", "", "", most_seconds=nanoseconds / 1e9)
            for row in (relative, absolute):
                self.assertRegex(target(row, ours, linux)[0], f": {verdict}$")


class OutputCheck(unittest.TestCase):
    def check(self, reference: str, other: str) -> None:
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            builds = []
            for index, script in enumerate((reference, other)):
                path = directory / str(index)
                path.write_text(f"#!/bin/sh\n{script}\n")
                path.chmod(0o700)
                builds.append(Executable(path, text_size=0, sandboxed=False))
            Workload("lua", "test", directory / "work").check(builds[0], builds[1:])

    def test_equal_output_passes(self) -> None:
        self.check("echo 1", "echo 1")

    def test_different_output_fails(self) -> None:
        with self.assertRaisesRegex(WorkloadError, "differs"):
            self.check("echo 1", "echo 2")

    def test_equal_output_with_a_bad_status_fails(self) -> None:
        with self.assertRaisesRegex(WorkloadError, "exit status 3"):
            self.check("echo 1", "echo 1; exit 3")


class Together(unittest.TestCase):
    def test_builds_run_at_once_with_outputs_and_times_of_their_own(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            workload = Workload("flac", "large", directory / "work")
            workload.work.mkdir()
            for step in workload.steps:
                step.result.touch()
            builds = {}
            for config, rival, work in (("idle", "busy", 0), ("busy", "idle", 3_000_000)):
                path = directory / config
                path.write_text(STAND_IN.format(python=sys.executable, rival=rival, work=work))
                path.chmod(0o700)
                builds[config] = [Executable(path, text_size=0, sandboxed=False)]
            race = Race(workload, builds)
            for number in range(2):
                seconds = race.run_together(number)
                self.assertGreater(seconds["busy"], seconds["idle"])
