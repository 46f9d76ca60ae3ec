"""Compares liblfi with Wasmtime. `make bench-embedding` builds the harness and runs this."""

import argparse
import math
import os
import platform
import resource
import statistics
import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.command import parse_rounds_and_rows, run_main, show
from bench.report import (
    INTERVAL,
    duration,
    markdown,
    processor,
    show_progress,
    speed_up,
    three_digits,
)
from bench.workload import ROOT

HARNESS = ROOT / "build/bench/embedding/harness"
CORES = os.sched_getaffinity(0)
DEFAULT_MAX_MAP_COUNT = 65_530
# A broken guest may loop for ever. No sound round comes near this.
SECONDS_FOR_A_ROUND = 5


class Row(NamedTuple):
    name: str
    table: str
    unit: str
    title: str


def harness(*arguments: str, rounds: int = 0) -> list[list[str]]:
    command = [str(HARNESS), *arguments]
    timeout = (20 + rounds) * SECONDS_FOR_A_ROUND
    output = subprocess.check_output(command, text=True, timeout=timeout)
    return [line.split("\t") for line in output.splitlines()]


def fields(*arguments: str, rounds: int = 0) -> dict[str, str]:
    return {key: value for key, value in harness(*arguments, rounds=rounds)}


def wasmtime_version() -> str:
    packages = tomllib.loads(Path(__file__).with_name("Cargo.lock").read_text())["package"]
    return next(str(package["version"]) for package in packages if package["name"] == "wasmtime")


def amount(seconds: float, unit: str) -> str:
    return f"{three_digits(1 / seconds)}/s" if unit == "rate" else duration(seconds)


def compare(row: Row, rounds: int, clock: str) -> list[str]:
    show_progress(row.title)
    os.sched_setaffinity(0, CORES if row.unit == "rate" else {max(CORES)})
    result = fields("time", row.name, str(rounds), clock, rounds=rounds)
    ours, theirs = ([float(word) for word in result[side].split()] for side in ("lfi", "wasmtime"))
    return [
        row.title,
        f"`{row.name}`",
        amount(statistics.median(ours), row.unit),
        amount(statistics.median(theirs), row.unit),
        *speed_up(ours, theirs),
        result.get("allocator", ""),
    ]


def speed_table(rows: Sequence[Row], rounds: int, clock: str) -> str:
    headings = ["Operation", "Row", "LFI", "Wasmtime", "Speed-up", INTERVAL, "Allocator"]
    return markdown([headings, *(compare(row, rounds, clock) for row in rows)])


def density_table() -> str:
    show_progress("Live instances")
    limit = int(Path("/proc/sys/vm/max_map_count").read_text())
    fit = f"Fit in {DEFAULT_MAX_MAP_COUNT:,} mappings"
    rows = [["Runtime", "Live, each called", "Private memory", "Page tables", "Mappings", fit]]
    notes = ""
    for side in ("LFI", "Wasmtime"):
        result = {key: float(value) for key, value in fields("density", side.lower()).items()}
        room = (DEFAULT_MAX_MAP_COUNT - result["other mappings"]) / result["mappings"]
        sizes = (f"{result[key] / 1024:.1f} KiB" for key in ("private", "tables"))
        live, mappings = f"{result['live']:,.0f}", f"{result['mappings']:.1f}"
        rows.append([side, live, *sizes, mappings, f"{round(room, -1):,.0f}"])
        if result["live"] < result["goal"]:
            needed = math.ceil(result["goal"] * result["mappings"] / 10_000 + 0.1) * 10_000
            notes += f"\nFor {result['goal']:,.0f} instances, {side} needs about {needed:,}."
    return f"{markdown(rows)}\n\n`vm.max_map_count` was {limit:,}.{notes}"


def main() -> None:
    rows = [Row(*line) for line in harness("rows")]
    names = [*(row.name for row in rows), "live"]
    parser = argparse.ArgumentParser(prog="bench.embedding", description=__doc__)
    parser.add_argument("--clock", required=True, choices=("wall", "cpu"))
    options = parse_rounds_and_rows(parser, names)

    # On both sides a snapshot holds descriptors. This limit is the process's own.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    print(f"{processor()}, {len(CORES)} cores, Linux {platform.release()}")
    print(f"Wasmtime {wasmtime_version()}. Rounds: {options.rounds}. Rates: {options.clock} clock.")
    for table in ("main", "other"):
        if selected := [row for row in rows if row.table == table and row.name in options.rows]:
            show(speed_table(selected, options.rounds, options.clock))
        if table == "main" and "live" in options.rows:
            show(density_table())


if __name__ == "__main__":
    run_main(main)
