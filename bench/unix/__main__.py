"""Compares LFI's processes, pipes, threads and signals with Linux's and gVisor's.

`make bench-unix` builds the guest and runs this.
"""

import argparse
import contextlib
import math
import os
import platform
import socket
import statistics
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from bench.command import parse_rounds_and_rows, run_main, show
from bench.estimate import hodges_lehmann, time_ratio
from bench.report import INTERVAL, duration, markdown, processor, show_progress, speed_up, verdict
from bench.unix.rows import CORES, FILE_SIZE, OTHERS, PARALLEL, TARGETS, Cores, Row
from bench.unix.systems import DIRECTORY, LINUX, GuestError, System, find_gvisor, lfi, running
from bench.workload import WorkloadError

SECONDS_IN_A_BATCH = 0.01
# Long enough that spreading threads over the cores is a small part.
SECONDS_IN_A_PARALLEL_BATCH = 0.04

# The seconds for one operation, by round.
Times = list[float]


class Side(NamedTuple):
    system: System
    cores: Cores


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def race(row: Row, sides: Sequence[Side], parameter: int, rounds: int) -> list[Times]:
    """The sides take turns to go first."""
    batch = SECONDS_IN_A_PARALLEL_BATCH if row.placement == PARALLEL else SECONDS_IN_A_BATCH
    times: list[Times] = [[] for _ in sides]
    with contextlib.ExitStack() as stack:
        guests = []
        for side in sides:
            guest = stack.enter_context(running(*side, (row.workload, str(parameter))))
            guests.append((guest, row.iterations or guest.iterations_in(batch)))
        for number in range(rounds):
            for turn in range(len(sides)):
                which = (number + turn) % len(sides)
                guest, iterations = guests[which]
                times[which].append(guest.seconds(iterations) / iterations / row.operations)
    return times


def target(row: Row, ours: Times, linux: Times) -> list[str]:
    if row.least_speed_up:
        speed = time_ratio(linux, ours, link_orders=1)
        goal, limit = f"{row.least_speed_up:.2g}x", math.log(row.least_speed_up)
        is_met, is_missed = speed.low >= limit, speed.high < limit
    elif row.most_seconds:
        time = hodges_lehmann([math.log(seconds) for seconds in ours])
        goal, limit = duration(row.most_seconds), math.log(row.most_seconds)
        is_met, is_missed = time.high < limit, time.low >= limit
    else:
        return []
    return [f"{goal}: {verdict(is_met, is_missed)}"]


def measure(row: Row, peers: Sequence[System], rounds: int) -> tuple[Times, dict[Side, Times]]:
    parameter, grants = row.parameter, []
    if row.workload == "tcp":
        parameter = free_port()
        grants = [f"--{access}=127.0.0.1:{parameter}" for access in ("listen", "connect")]
    sides = [Side(system, cores) for system in peers for cores in row.placement.peers]
    our_side = Side(lfi(*grants), row.placement.lfi)
    try:
        ours, *theirs = race(row, [our_side, *sides], parameter, rounds)
    except GuestError as error:
        if error.system == LINUX or error.system not in peers:
            raise WorkloadError(f"row {row.name}: {error}") from None
        show(f"Left out of row {row.name}: {error}")
        return measure(row, [peer for peer in peers if peer != error.system], rounds)
    return ours, dict(zip(sides, theirs, strict=True))


def median(times: Times | None) -> str:
    return duration(statistics.median(times)) if times else ""


def compare(row: Row, gvisors: Sequence[System], rounds: int) -> list[str]:
    show_progress(row.title)
    ours, theirs = measure(row, [LINUX, *gvisors], rounds)
    linux = {side.cores: times for side, times in theirs.items() if side.system == LINUX}
    fastest = min(linux.values(), key=statistics.median)
    cells = [row.title, f"`{row.name}`", median(ours)]
    cells += [median(linux.get("one core")), median(linux.get("all cores"))]
    cells += [*speed_up(ours, fastest), *target(row, ours, fastest)]
    if others := [times for side, times in theirs.items() if side.system != LINUX]:
        fastest = min(others, key=statistics.median)
        cells += [median(fastest), speed_up(ours, fastest)[0]]
    elif gvisors:
        cells += ["failed", ""]
    return cells


def table(rows: Sequence[Row], gvisors: Sequence[System], rounds: int) -> str:
    headings = ["Operation", "Row", "LFI", "Linux, one core", "All cores", "Speed-up", INTERVAL]
    if rows[0] in TARGETS:
        headings.append("Target")
    if gvisors:
        headings += ["gVisor", "Speed-up"]
    return markdown([headings, *(compare(row, gvisors, rounds) for row in rows)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.unix", description=__doc__)
    options = parse_rounds_and_rows(parser, [row.name for row in (*TARGETS, *OTHERS)])

    (DIRECTORY / "files").mkdir(exist_ok=True)
    (DIRECTORY / "files/data").write_bytes(bytes(FILE_SIZE))
    load = os.getloadavg()[0]
    show_progress("Starting gVisor")
    gvisors, reasons = find_gvisor()
    show_progress("")

    print(f"{processor()}, {len(CORES)} cores, Linux {platform.release()}")
    print(f"Rounds: {options.rounds}. Load average at the start: {load:.1f}.")
    if gvisors:
        version = subprocess.check_output(["runsc", "--version"], text=True).splitlines()[0]
        print(f"Started: {', '.join(system.name for system in gvisors)} ({version})")
    for reason in reasons:
        print(f"Did not start: {reason}")
    for rows in (TARGETS, OTHERS):
        if selected := [row for row in rows if row.name in options.rows]:
            show(table(selected, gvisors, options.rounds))


if __name__ == "__main__":
    run_main(main)
