"""Times builds of real programs against baselines. `make bench-time` builds them and runs this."""

import argparse
import datetime
import os
import statistics
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from bench.command import run_main
from bench.executable import Executable
from bench.report import processor, show_progress
from bench.summary import summary
from bench.timings import START_UP, WORKLOADS, Timings
from bench.workload import BUILDS, Size, Workload, WorkloadError, cpu_times

# Hello world is so quick that it can have this many rounds for each of the others'.
HELLO_ROUNDS = 50

# One program's executables: by configuration, the baseline first, and then by link order.
Builds = Mapping[str, Sequence[Executable]]


@dataclass(frozen=True)
class Race:
    workload: Workload
    builds: Builds

    def check(self) -> None:
        show_progress(f"Checking the output of {self.workload.work.name}")
        reference, *others = (orders[0] for orders in self.builds.values())
        self.workload.check(reference, others)

    @cached_property
    def twins(self) -> dict[str, Workload]:
        return {config: self.workload.twin(config) for config in self.builds}

    def line_up(self, number: int, index: int) -> dict[str, Executable]:
        """Round `number`'s builds, in the order in which they start step `index`."""
        builds = [(config, orders[number % len(orders)]) for config, orders in self.builds.items()]
        first = (number + index) % len(builds)
        return dict(builds[first:] + builds[:first])

    def run_in_turn(self, number: int, clock: str, warms_up: bool) -> dict[str, float]:
        """Runs each step in all builds back to back, so that they meet much the same noise."""
        seconds = dict.fromkeys(self.builds, 0.0)
        for index, step in enumerate(self.workload.steps):
            for config, executable in self.line_up(number, index).items():
                if warms_up:
                    step.run(executable)
                duration = step.run(executable)
                seconds[config] += duration.cpu if clock == "cpu" else duration.wall
        return seconds

    def run_together(self, number: int) -> dict[str, float]:
        """Runs each step in all builds at once: a shared machine's speed can halve in a second."""
        seconds = dict.fromkeys(self.builds, 0.0)
        for index in range(len(self.workload.steps)):
            commands = {}
            for config, executable in self.line_up(number, index).items():
                step = self.twins[config].steps[index]
                step.remove_output()
                commands[config] = step.command(executable)
            for config, cpu in zip(commands, cpu_times(*commands.values(), env={}), strict=True):
                seconds[config] += cpu
        return seconds


def parse_options(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--baseline", required=True)
    parser.add_argument("--configs", required=True, nargs="+", metavar="CONFIG[:BASELINE]")
    parser.add_argument("--programs", required=True, nargs="+")
    parser.add_argument("--unsupported", default=[], nargs="*", metavar="CONFIG/PROGRAM")
    parser.add_argument("--threadless", default=[], nargs="*", metavar="CONFIG")
    parser.add_argument("--rounds", required=True, type=int)
    parser.add_argument("--link-orders", required=True, type=int)
    parser.add_argument("--clock", required=True, choices=("wall", "cpu"))
    parser.add_argument("--together", default=[], nargs="*", choices=WORKLOADS)
    parser.add_argument("--workloads", required=True, nargs="+", choices=WORKLOADS)
    parser.add_argument("--timings", required=True, type=Path, metavar="DIRECTORY")
    options = parser.parse_args(arguments)
    if not 1 <= options.link_orders <= options.rounds:
        parser.error("there must be at least one link order, and a round for each")
    pairs = (config.partition(":") for config in options.configs)
    options.baselines = {config: baseline or options.baseline for config, _, baseline in pairs}
    return options


def rivals(options: argparse.Namespace, workload: str, program: str) -> list[str]:
    """The configurations that run it, each after its own baseline, or none if it has no rival."""

    def can_run(config: str) -> bool:
        lacks_threads = workload == "threaded" and config in options.threadless
        return f"{config}/{program}" not in options.unsupported and not lacks_threads

    groups = [(options.baseline, own, config) for config, own in options.baselines.items()]
    return list(dict.fromkeys(c for group in groups if all(map(can_run, group)) for c in group))


def prepare(options: argparse.Namespace, name: str) -> dict[str, Race]:
    """The workload's race for each program that has one."""
    programs, size = (["hello"], "start-up") if name == "hello" else (options.programs, name)
    orders = [f"order-{order + 1}" for order in range(options.link_orders)]
    races = {}
    for program in programs:
        workload = Workload(program, cast(Size, size))
        if workload.steps and (configs := rivals(options, name, program)):
            builds = {
                config: [Executable.read(BUILDS / config / order / program) for order in orders]
                for config in configs
            }
            races[program] = Race(workload, builds)
    return races


def measure(options: argparse.Namespace, name: str, races: Mapping[str, Race]) -> Timings:
    """Saves after each round, so that an interrupted run can still be reported."""
    text_sizes: dict[str, dict[str, float]] = {}
    sandboxed = set()
    for program, race in races.items():
        for config, orders in race.builds.items():
            size = statistics.fmean(executable.text_size for executable in orders)
            text_sizes.setdefault(config, {})[program] = size
            if orders[0].sandboxed:
                sandboxed.add(config)
    together = name in options.together
    timings = Timings(
        workload=name,
        processor=processor(),
        date=datetime.datetime.now().isoformat(" ", "minutes"),
        clock="cpu, with the builds run together" if together else options.clock,
        link_orders=options.link_orders,
        baseline=options.baseline,
        baselines={
            config: own for config, own in options.baselines.items() if config in text_sizes
        },
        sandboxed=sorted(sandboxed),
        set_aside=[program for program, race in races.items() if race.workload.is_set_aside],
        seconds={config: {program: [] for program in text_sizes[config]} for config in text_sizes},
        text_sizes=text_sizes,
    )
    rounds = options.rounds * (HELLO_ROUNDS if name == "hello" else 1)
    for number in range(rounds):
        show_progress(f"{WORKLOADS[name]}: round {number + 1} of {rounds}")
        for program, race in races.items():
            if together:
                times = race.run_together(number)
            else:
                # A run with no work would otherwise pay for the caches that the last one emptied.
                times = race.run_in_turn(number, options.clock, warms_up=name in START_UP)
            for config, seconds in times.items():
                timings.seconds[config][program].append(seconds)
        timings.save(options.timings)
    return timings


def main() -> None:
    options = parse_options()
    workloads = {name: races for name in options.workloads if (races := prepare(options, name))}
    if not workloads:
        raise WorkloadError("those configurations can run none of those programs' workloads")

    cores = sorted(os.sched_getaffinity(0))
    all_races = [race for races in workloads.values() for race in races.values()]
    with ThreadPoolExecutor(len(cores)) as pool:
        list(pool.map(Race.check, all_races))
    os.sync()  # or the kernel would write out those results during the first round

    results = []
    for name, races in workloads.items():
        # Interrupts tend to land on the first core. Child processes inherit the choice.
        os.sched_setaffinity(0, cores[-2 if name == "threaded" else -1 :])
        results.append(measure(options, name, races))
    show_progress("")
    print(summary(results))


if __name__ == "__main__":
    run_main(main)
