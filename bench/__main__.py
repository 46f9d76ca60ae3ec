"""Times builds of real programs against a baseline. `make bench` builds them and runs this."""

import argparse
import os
from collections.abc import Sequence

from bench.command import run_main
from bench.estimate import FEWEST_SAMPLES
from bench.executable import Executable
from bench.report import Build, processor, show_progress, table
from bench.workload import BUILDS, Workload, WorkloadError


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--baseline", required=True)
    parser.add_argument("--configs", required=True, nargs="+")
    parser.add_argument("--programs", required=True, nargs="+")
    parser.add_argument("--rounds", required=True, type=int)
    parser.add_argument("--link-orders", required=True, type=int)
    parser.add_argument("--clock", required=True, choices=("wall", "cpu"))
    parser.add_argument("--workload", required=True, choices=("bench", "test", "threaded"))
    options = parser.parse_args()
    if not 1 <= options.link_orders <= options.rounds:
        parser.error("there must be at least one link order, and a round for each")
    return options


def load(config: str, program: str, link_orders: int) -> Build:
    paths = (BUILDS / config / f"order-{order + 1}" / program for order in range(link_orders))
    return Build([Executable.read(path) for path in paths])


def run_round(number: int, workload: Workload, builds: Sequence[Build], clock: str) -> list[float]:
    """Runs each step in all builds back to back, so that they meet the same noise."""
    seconds = [0.0] * len(builds)
    for index, step in enumerate(workload.steps):
        for turn in range(len(builds)):
            which = (number + index + turn) % len(builds)
            executables = builds[which].executables
            duration = step.run(executables[number % len(executables)])
            seconds[which] += duration.cpu if clock == "cpu" else duration.wall
    return seconds


def main() -> None:
    options = parse_options()
    configs = [options.baseline, *options.configs]
    workloads = {program: Workload(program, options.workload) for program in options.programs}
    workloads = {program: workload for program, workload in workloads.items() if workload.steps}
    if not workloads:
        raise WorkloadError(f"none of those programs has a {options.workload} workload")
    set_aside = [program for program, workload in workloads.items() if workload.is_set_aside]
    start_ups = {program: Workload(program, "start-up") for program in workloads}
    builds = [
        {program: load(config, program, options.link_orders) for program in workloads}
        for config in configs
    ]

    for program, workload in workloads.items():
        show_progress(f"Checking the output of {program}")
        reference, *others = (config[program].executables[0] for config in builds)
        workload.check(reference, others)
        start_ups[program].check(reference, others)

    # Interrupts tend to land on the first core. Child processes inherit the choice.
    cores = sorted(os.sched_getaffinity(0))[-2 if options.workload == "threaded" else -1 :]
    os.sched_setaffinity(0, cores)
    for number in range(options.rounds):
        show_progress(f"Round {number + 1} of {options.rounds}")
        for program, workload in workloads.items():
            rivals = [config[program] for config in builds]
            work = run_round(number, workload, rivals, options.clock)
            idle = run_round(number, start_ups[program], rivals, options.clock)
            for build, seconds, start_up in zip(rivals, work, idle, strict=True):
                build.seconds.append(seconds)
                build.start_up_seconds.append(start_up)
    show_progress("")

    print(f"{processor()}, cores {cores}, workload {options.workload}")
    print(f"Rounds: {options.rounds}. Link orders: {options.link_orders}. Clock: {options.clock}.")
    if options.link_orders < FEWEST_SAMPLES:
        print(f"With under {FEWEST_SAMPLES} link orders, intervals leave out code placement.")
    for name, config in zip(options.configs, builds[1:], strict=True):
        print(f"\n{name} against {options.baseline}:\n\n{table(config, builds[0], set_aside)}")


if __name__ == "__main__":
    run_main(main)
