"""The rows of the report. Their workloads are in guest/."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple

CORES = os.sched_getaffinity(0)
KIB = 1 << 10
MIB = 1 << 20
FILE_SIZE = 4 * MIB

Cores = Literal["one core", "all cores"]


class Placement(NamedTuple):
    lfi: Cores
    # Linux and gVisor run with each of these, and the fastest counts.
    peers: tuple[Cores, ...]


ALONE = Placement("one core", ("one core",))
TOGETHER = Placement("all cores", ("one core", "all cores"))
PARALLEL = Placement("all cores", ("all cores",))
# With a core for each, Linux's processes would have nobody to yield to.
YIELDING = Placement("all cores", ("one core",))


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    workload: str
    parameter: int = 0
    placement: Placement = TOGETHER
    # The operations in one iteration of the workload.
    operations: int = 1
    # The iterations in a batch, where its result is not the time that it takes.
    iterations: int | None = None
    # A target, if it has one.
    least_speed_up: float | None = None
    most_seconds: float | None = None


WITHIN_A_TENTH = 1 / 1.1

TARGETS = [
    Row("getpid", "`getpid`", "getpid", 0, ALONE, least_speed_up=12),
    Row("pipe", "One byte through a pipe", "ring", 2, operations=2, least_speed_up=60),
    Row("yield", "Yield to another process", "yield", 0, YIELDING, 2, most_seconds=15e-9),
    Row("fork", "`fork`, `exit`, `wait`", "fork", least_speed_up=2),
    Row("read", "Read 4 KiB of a file", "read", FILE_SIZE, ALONE, least_speed_up=WITHIN_A_TENTH),
    Row("write", "Write 4 KiB of a file", "write", FILE_SIZE, ALONE, least_speed_up=WITHIN_A_TENTH),
]

OTHERS = [
    *(Row(f"fork-{n}", f"`fork` with {n} MiB dirty", "fork", n * MIB) for n in (1, 16, 256)),
    Row("fork-write", "With 16 MiB, which the child writes", "fork-write", 16 * MIB),
    Row("exec", "`fork`, `execve`, `wait`", "exec"),
    Row("spawn", "`posix_spawn`, `wait`", "spawn"),
    *(Row(f"stream-{n}", f"Pipe, for each {n} KiB block", "stream", n * KIB) for n in (4, 64)),
    Row("ring", "Ring of 100 processes, each hop", "ring", 100, operations=100),
    Row("socketpair", "Socket pair, round trip", "socketpair"),
    Row("tcp", "Loopback TCP, round trip", "tcp"),
    *(Row(f"epoll-{n}", f"`epoll`, one ready of {n}", "epoll", n, ALONE) for n in (10, 500)),
    Row("raise", "`raise` and its handler", "raise", 0, ALONE),
    Row("kill", "Signal to a process, round trip", "kill"),
    Row("thread", "Create and join a thread", "thread"),
    Row("condition", "Condition variable, round trip", "condition"),
    Row("mutex", "Mutex that 4 threads contend for", "mutex", 4, PARALLEL, 4),
    *(
        Row(f"compute-{n}", f"Computing, threads: {n}", "compute", n, PARALLEL, n)
        for n in (1, 2, 8)
    ),
    *(Row(f"barrier-{n}", f"Barrier of {n} threads", "barrier", n) for n in (2, 8)),
    Row("wake-timer", "Busy cores: a sleep's lateness", "wake-timer", len(CORES), PARALLEL, 1, 20),
    Row("wake-pipe", "Busy cores: waking a reader", "wake-pipe", len(CORES), PARALLEL, 1, 20),
    Row("clock", "`clock_gettime`", "clock", 0, ALONE),
    Row("open", "`open`, `close`", "open", FILE_SIZE, ALONE),
    Row("stat", "`stat`", "stat", FILE_SIZE, ALONE),
    Row("mmap", "Map 64 KiB, touch, unmap", "mmap", 64 * KIB, ALONE),
    Row("sort", "`qsort` of 1,000", "sort", 0, ALONE),
    Row("sort-threaded", "The same, after a thread", "sort", 1, ALONE),
    Row("print", "`snprintf`, `strtol`, `strtod`", "print", 0, ALONE),
    Row("print-threaded", "The same, after a thread", "print", 1, ALONE),
]
