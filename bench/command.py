"""What the benchmarks' commands share."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Sequence

from bench.estimate import FEWEST_SAMPLES
from bench.report import show_progress
from bench.workload import WorkloadError


def parse_rounds_and_rows(
    parser: argparse.ArgumentParser, names: Sequence[str]
) -> argparse.Namespace:
    """Adds those two options to the parser's own. No rows means all of `names`."""
    parser.add_argument("--rounds", required=True, type=int)
    parser.add_argument("rows", nargs="*", default=names)
    options = parser.parse_args()
    if options.rounds < FEWEST_SAMPLES:
        parser.error(f"an interval needs at least {FEWEST_SAMPLES} rounds")
    if unknown := set(options.rows) - set(names):
        parser.error(f"no row is named {min(unknown)!r}; the rows are: {' '.join(names)}")
    return options


def show(text: str) -> None:
    show_progress("")
    print(f"\n{text}", flush=True)


def run_main(main: Callable[[], None]) -> None:
    try:
        main()
    except (WorkloadError, subprocess.SubprocessError, OSError) as error:
        show_progress("")
        sys.exit(f"bench: {error}")
