"""Counts how often each instruction of an ARM64 build runs under QEMU."""

import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from bench.executable import Executable
from bench.workload import ARM64_HOST, BUILDS, ROOT, Size, Workload, WorkloadError

COUNTER = ROOT / "build/bench/counter.so"
INSTRUCTION_SIZE = 4
NO_QEMU = "To count instructions, put on the PATH a qemu-aarch64, 9.2 or later, with plugins."

# How often the instruction at each address ran.
Profile = Counter[int]


def find_qemu() -> str | None:
    if not ARM64_HOST:
        return str(ROOT / "build/lib/lfi/aarch64/qemu")
    qemu = shutil.which("qemu-aarch64")
    if qemu is None:
        return None
    usage = subprocess.run([qemu, "--help"], capture_output=True, check=False).stdout
    return qemu if b"-plugin" in usage else None


def counted(executable: Executable, qemu: str, log: Path) -> Executable:
    """The same program, made to append the counts of each of its runs to `log`."""
    options = [f"file={COUNTER}", f"out={log}"]
    if executable.sandboxed:
        options.append(f"entry={executable.entry}")
    plugin = ",".join(option.replace(",", ",,") for option in options)
    return replace(executable, emulator=(qemu, "-L", "/", "-plugin", plugin))


def read_log(log: Path, runs: int) -> Profile:
    """Adds up the runs in a log, which must have that many."""
    lines = log.read_text().splitlines()
    if sum(bool(line) and not after for line, after in pairwise(lines)) != runs:
        raise WorkloadError("a run was not counted")
    profile: Profile = Counter()
    for line in filter(None, lines):
        start, instructions, times = map(int, line.split())
        for position in range(instructions):
            profile[start + position * INSTRUCTION_SIZE] += times
    return profile


def record(program: str, size: Size, builds: Sequence[Executable], qemu: str) -> list[Profile]:
    """Runs the workload once in each build. All must give the output of the first."""
    workload = Workload(program, size, BUILDS / "work" / f"{program}-count")
    with tempfile.TemporaryDirectory() as directory:
        logs = [Path(directory, str(index)) for index in range(len(builds))]
        first, *others = map(counted, builds, [qemu] * len(builds), logs)
        workload.check(first, others)
        return [read_log(log, len(workload.steps)) for log in logs]
