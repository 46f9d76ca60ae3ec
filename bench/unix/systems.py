"""Runs the guest under LFI, on Linux and under gVisor, and times its batches."""

import contextlib
import math
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from bench.unix.rows import CORES, Cores
from bench.workload import LFI_RUN, ROOT, WorkloadError

# The guests are here, and run here.
DIRECTORY = ROOT / "build/bench/unix"
GVISOR_PLATFORMS = ("systrap", "kvm", "ptrace")
# A broken guest may hang. No sound batch comes near this.
SECONDS_FOR_A_BATCH = 30
SECONDS_TO_START = 5


class System(NamedTuple):
    name: str
    command: tuple[str, ...]


LINUX = System("Linux", ("./baseline",))


def lfi(*options: str) -> System:
    return System("LFI", (str(LFI_RUN), "--dir=.", *options, "./sandboxed"))


def gvisor(platform: str) -> System:
    options = ("--rootless", "--network=none", f"--platform={platform}")
    return System(f"gVisor's {platform}", ("runsc", *options, "do", *LINUX.command))


class GuestError(WorkloadError):
    def __init__(self, system: System, reason: str) -> None:
        super().__init__(f"{system.name}: {reason}")
        self.system = system


class Guest:
    """A guest that waits to be told the size of its next batch."""

    def __init__(self, system: System, process: subprocess.Popen[str], errors: IO[str]) -> None:
        self.system = system
        self.process = process
        self.errors = errors

    def failure(self, symptom: str) -> GuestError:
        self.errors.seek(0)
        # runsc puts a time and a place before its message.
        message = self.errors.readline().strip().rpartition("FATAL ERROR: ")[2]
        return GuestError(self.system, message or symptom)

    def seconds(self, iterations: int, timeout: float = SECONDS_FOR_A_BATCH) -> float:
        assert self.process.stdin and self.process.stdout
        # If it has ended, what follows says why.
        with contextlib.suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), b"%d\n" % iterations)
        if not select.select([self.process.stdout], [], [], timeout)[0]:
            raise self.failure(f"no answer in {timeout} s")
        if not (answer := self.process.stdout.readline()):
            raise self.failure(f"exit status {self.process.wait(timeout)}")
        return int(answer) / 1e9

    def iterations_in(self, seconds: float) -> int:
        """Finding the number also warms the guest up."""
        iterations = 1
        # The first operations may be slower than the rest, so one long batch proves nothing.
        while (taken := min(self.seconds(iterations) for _ in range(2))) < seconds:
            iterations = math.ceil(iterations * 1.1 * seconds / max(taken, seconds / 10))
        return iterations

    def finish(self) -> None:
        self.process.communicate(timeout=SECONDS_FOR_A_BATCH)
        if self.process.returncode != 0:
            raise self.failure(f"exit status {self.process.returncode}")


@contextlib.contextmanager
def running(system: System, cores: Cores, arguments: Sequence[str]) -> Iterator[Guest]:
    # Interrupts tend to land on the first core.
    affinity = CORES if cores == "all cores" else {max(CORES)}
    with (
        # runsc leaves its files behind if it is killed.
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryFile("a+") as errors,
        subprocess.Popen(
            [*system.command, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            cwd=DIRECTORY,
            env={"PATH": os.environ["PATH"], "TMPDIR": scratch},
            process_group=0,
            preexec_fn=lambda: os.sched_setaffinity(0, affinity),
        ) as process,
    ):
        try:
            guest = Guest(system, process, errors)
            yield guest
            guest.finish()
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def find_gvisor() -> tuple[list[System], list[str]]:
    """Returns the platforms that start, and for each of the others, why it does not."""
    systems, reasons = [], []
    for system in map(gvisor, GVISOR_PLATFORMS):
        try:
            with running(system, "all cores", ("getpid", "0")) as guest:
                guest.seconds(1, SECONDS_TO_START)
            systems.append(system)
        except GuestError as error:
            reasons.append(str(error))
        except FileNotFoundError:
            return [], ["gVisor: runsc is not installed"]
    return systems, reasons
