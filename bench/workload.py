"""Reads a program's workload.toml and runs its steps. docs/benchmarks.md gives the format."""

import filecmp
import os
import platform
import shlex
import shutil
import subprocess
import time
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from bench.executable import Executable

ROOT = Path(__file__).resolve().parent.parent
DESCRIPTIONS = ROOT / "bench/programs"
BUILDS = ROOT / "build/programs"
INPUTS = BUILDS / "inputs"
LFI_RUN = ROOT / "build/bin/lfi-run"
WASMTIME = ROOT / "build/bench/wasm/wasmtime"
ARM64_HOST = platform.machine() == "aarch64"
ARM64_LFI_RUN = LFI_RUN if ARM64_HOST else ROOT / "build/lib/lfi/aarch64/lfi-run"
# A miscompiled guest may loop for ever. No sound step comes near this.
GUEST_TIMEOUT = "120s"

Command = Sequence[str | Path]
Size = Literal["test", "bench", "large", "threaded", "start-up"]


class WorkloadError(Exception):
    """A step failed, or two builds disagreed."""


def wait_for_success(process: subprocess.Popen[bytes], command: Command) -> float:
    """Returns the processor time of the command, with that of the processes it started."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        shown = shlex.join(map(str, command))
        raise WorkloadError(f"exit status {process.returncode} from: {shown}")
    return usage.ru_utime + usage.ru_stime


def cpu_times(*commands: Command, env: Mapping[str, str] | None = None) -> list[float]:
    """Runs the commands at once. On one core they take turns, and so meet the same noise."""
    with ExitStack() as running:
        processes = [
            running.enter_context(
                subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=env
                )
            )
            for command in commands
        ]
        return list(map(wait_for_success, processes, commands))


@dataclass(frozen=True)
class Duration:
    wall: float
    cpu: float


@dataclass(frozen=True)
class Step:
    """One run of a program."""

    arguments: tuple[str, ...]
    readable: tuple[Path, ...]
    # Where the reference build's result is kept, for comparison and for later steps to read.
    result: Path
    # The file in which the program leaves its result, if that is not standard output.
    writes: Path | None
    # Whether lfi-run gets no grant and no time limit, as when a user runs hello world.
    is_bare: bool = False

    def command(self, executable: Executable) -> list[str]:
        command = [str(executable.path), *self.arguments]
        if executable.is_wasmtime_module:
            return [str(WASMTIME), *command]
        if not executable.sandboxed:
            return [*executable.emulator, *command]
        options = ["--sandbox=stores"] * executable.is_position_independent
        if not self.is_bare:
            options += [f"--dir={directory}:{directory}:ro" for directory in self.readable]
            options += [f"--dir={self.result.parent}", f"--timeout={GUEST_TIMEOUT}"]
        runtime = [*executable.emulator, str(ARM64_LFI_RUN if executable.emulator else LFI_RUN)]
        return [*runtime, *options, *command]

    def remove_output(self) -> None:
        if self.writes:
            self.writes.unlink(missing_ok=True)

    def run(self, executable: Executable, stdout: IO[bytes] | int = subprocess.DEVNULL) -> Duration:
        """Times the whole process, from before it is created until it has been reaped."""
        command = self.command(executable)
        self.remove_output()
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, env={})
        cpu = wait_for_success(process, command)
        return Duration(time.perf_counter() - start, cpu)

    def capture(self, executable: Executable, destination: Path) -> None:
        with destination.open("wb") as stdout:
            self.run(executable, stdout)
        if self.writes:
            self.writes.replace(destination)


class Workload:
    def __init__(self, program: str, size: Size, work: Path | None = None) -> None:
        self.program, self.size = program, size
        self.here = DESCRIPTIONS / program
        self.work = work or BUILDS / "work" / f"{program}-{size}"
        description = tomllib.loads((self.here / "workload.toml").read_text())
        self.is_set_aside: bool = description.get("set_aside", False)
        steps = description.get(size, {}) if size == "threaded" else description[size]
        self.steps = [self._step(name, **fields) for name, fields in steps.items()]

    def _step(
        self, name: str, args: str, repeat: int = 1, writes: str | None = None, bare: bool = False
    ) -> Step:
        words = [
            word.format(here=self.here, inputs=INPUTS, work=self.work) for word in shlex.split(args)
        ]
        return Step(
            arguments=(*words[:-1], *words[-1:] * repeat),
            readable=(self.here, INPUTS),
            result=self.work / name,
            writes=self.work / writes if writes else None,
            is_bare=bare,
        )

    def twin(self, name: str) -> "Workload":
        """One that can run beside this one, which has been checked, with no output in common."""
        twin = Workload(self.program, self.size, self.work / "twins" / name)
        twin.work.mkdir(parents=True)
        for ours, its in zip(self.steps, twin.steps, strict=True):
            its.result.hardlink_to(ours.result)
        return twin

    def check(self, reference: Executable, others: Sequence[Executable]) -> None:
        """Raises WorkloadError unless all `others` give the reference's result at each step."""
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir(parents=True)
        for step in self.steps:
            step.capture(reference, step.result)
            actual = step.result.with_name(f"{step.result.name}.actual")
            for executable in others:
                step.capture(executable, actual)
                filecmp.clear_cache()
                if not filecmp.cmp(step.result, actual, shallow=False):
                    raise WorkloadError(
                        f"{actual} differs from {step.result}, which {reference.path} made. "
                        f"It came from: {shlex.join(step.command(executable))}"
                    )
                actual.unlink()
