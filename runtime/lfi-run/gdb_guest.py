"""Makes gdb take a guest for an ordinary process. `lfi-run --gdb` has gdb load this.

gdb reads the guest's own file. `run` starts lfi-run instead, which loads that file into the slot at
address zero, where offsets are real addresses, and then stops as if it had been executed.
"""

import errno
import itertools
import os
import re
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import gdb
import gdb.unwinder

SLOT_SIZE = 1 << 32
EDGE_SIZE = 2 << 20
RECORD_ADDRESS = SLOT_SIZE + EDGE_SIZE  # of the debugger_record in debugging.h
MAX_RUNTIME_SIZE = 1 << 30  # lfi-run's code and the vDSO lie this close together

X86_64_REGISTERS = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"]
X86_64_REGISTERS += [*(f"r{number}" for number in range(8, 16)), "rip"]
ARM64_REGISTERS = [*(f"x{number}" for number in range(31)), "sp", "pc"]


def read(layout: str, address: int) -> tuple[int, ...]:
    memory = gdb.selected_inferior().read_memory(address, struct.calcsize(layout))
    return struct.unpack(layout, bytes(memory))


def is_arm64() -> bool:
    return gdb.selected_inferior().architecture().name() == "aarch64"


# Runtime calls ------------------------------------------------------------------------------------


@dataclass
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


def recover_link_register(registers: dict[str, int]) -> None:
    """Around a runtime call, x30 waits in the thread block. The next instruction tells where."""
    load_from_block, offset_bits = 0xF94001DE, 0xFFF << 10
    (instruction,) = read("<I", registers["pc"])
    if instruction & ~offset_bits == load_from_block and registers["x14"]:
        (registers["x30"],) = read("<Q", registers["x14"] + (instruction & offset_bits) // 128)


def is_in_child(pc: int) -> bool:
    """Each process but the first has a slot elsewhere, whose code gdb knows nothing of."""
    try:
        _, call_entry = read("<2Q", RECORD_ADDRESS)
    except gdb.MemoryError:  # the guest has not started
        return False
    return pc >= SLOT_SIZE and abs(pc - call_entry) > MAX_RUNTIME_SIZE


class RuntimeUnwinder(gdb.unwinder.Unwinder):
    """Makes all of the runtime one frame, which the guest called."""

    def __call__(self, pending_frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        pc = pending_frame.read_register("pc")
        if int(pc) < SLOT_SIZE or pending_frame.level() > 0 or is_in_child(int(pc)):
            return None
        names = ARM64_REGISTERS if is_arm64() else X86_64_REGISTERS
        try:
            saved, call_entry = read("<2Q", RECORD_ADDRESS)
            if int(pc) == call_entry:
                values = [int(pending_frame.read_register(name)) % (1 << 64) for name in names]
                values[-1] = values[names.index("x30" if is_arm64() else "rcx")]
            else:
                values = list(read(f"<{len(names)}Q", saved))
            registers = dict(zip(names, values, strict=True))
            if is_arm64():
                recover_link_register(registers)
        except gdb.MemoryError:  # the guest has not started
            return None

        def word(value: int) -> gdb.Value:
            return gdb.Value(struct.pack("<Q", value), pc.type)

        stack = registers["sp" if is_arm64() else "rsp"]
        caller = pending_frame.create_unwind_info(FrameId(word(stack), word(call_entry)))
        for name, value in registers.items():
            caller.add_saved_register(name, word(value))
        return caller


def select_guest_frame(event: gdb.StopEvent) -> None:
    newest = gdb.newest_frame()
    if not isinstance(event, gdb.SignalEvent) or newest.pc() < SLOT_SIZE:
        return
    if is_in_child(newest.pc()):
        print(f"This is a child process, at {newest.pc() % SLOT_SIZE:#x} in its program.")
    elif (caller := newest.older()) and caller.pc() < SLOT_SIZE:
        print("Frame 0 is the LFI runtime. Its caller is shown as the guest's first thread.")
        gdb.execute("frame 1")


# Calls from gdb, on x86-64 ------------------------------------------------------------------------


# gdb has a function return to an address on the stack, but a guard lets it return only to code. So
# it returns to _start, and is sent on from there.
true_returns: dict[int, int] = {}  # by the stack pointer after the return


def value_of(expression: str) -> int:
    return int(gdb.parse_and_eval(expression))


class CallStart(gdb.Breakpoint):
    has_started = False

    def stop(self) -> bool:
        # Only the first arrival is gdb's. At a later one, the guest chose the return address.
        if not self.has_started:
            self.has_started = True
            stack = value_of("$rsp")
            (true_returns[stack + 8],) = read("<Q", stack)
            gdb.selected_inferior().write_memory(stack, struct.pack("<Q", value_of("&_start")))
        return False


class CallEnd(gdb.Breakpoint):
    def stop(self) -> bool:
        if destination := true_returns.pop(value_of("$rsp"), None):
            # gdb is about to step one instruction. Any byte that reads as `ret` will do.
            inferior = gdb.selected_inferior()
            bare_return = inferior.search_memory(value_of("&_start"), SLOT_SIZE, b"\xc3")
            inferior.write_memory(value_of("$rsp -= 8"), struct.pack("<Q", destination))
            value_of(f"$rip = {bare_return}")
        return False


class ReturnRedirector:
    def __init__(self) -> None:
        self.starts: list[CallStart] = []
        self.end: CallEnd | None = None

    def __call__(self, event: object) -> None:
        if isinstance(event, gdb.InferiorCallPreEvent):
            self.end = self.end or CallEnd("*_start", internal=True)
            self.starts.append(CallStart(f"*{int(event.address)}", internal=True))
        else:
            self.starts.pop().delete()


# Under QEMU ---------------------------------------------------------------------------------------


def quietly(command: str) -> None:
    if "\n" in command:  # from a path, such as TMPDIR. gdb would run the rest as another command.
        raise gdb.GdbError(f"A path has a newline: {command!r}")
    settings = "with confirm off -- with suppress-cli-notifications on"
    gdb.execute(f"{settings} -- {command}", to_string=True)


@contextmanager
def no_breakpoints() -> Iterator[None]:
    enabled = [point for point in gdb.breakpoints() if point.enabled]
    for point in enabled:
        point.enabled = False
    try:
        yield
    finally:
        for point in enabled:
            if point.is_valid():
                point.enabled = True


class Emulator:
    """QEMU, which runs lfi-run, and serves gdb on a socket in a private directory."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.process: subprocess.Popen[bytes] | None = None

    def end(self, _: object = None) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None
            with suppress(gdb.error):  # gdb may have lost the connection already
                quietly("disconnect")

    def connect(self, program: str) -> None:
        with tempfile.TemporaryDirectory(prefix="lfi-gdb-") as private:
            socket = f"{private}/qemu"
            qemu, *options = self.command
            # A shell reads the arguments, as it does for gdb's own `run`.
            shown = gdb.execute("show args", to_string=True)  # gdb 13's parameter() lacks --args
            arguments = shown[shown.index('"') + 1 : shown.rindex('"')]
            shell = ["/bin/sh", "-c", f'exec "$@" {arguments}', "sh"]
            self.process = subprocess.Popen([*shell, qemu, "-g", socket, *options, program])
            while self.process.poll() is None:
                time.sleep(0.01)
                try:
                    if os.path.exists(socket):
                        return quietly(f"target remote {socket}")
                except gdb.error as error:  # the socket exists a moment before QEMU listens
                    if os.strerror(errno.ECONNREFUSED) not in str(error):
                        raise
        raise gdb.GdbError("QEMU did not start. The package qemu-user has it.")

    def start(self) -> None:
        """Runs to the guest's first instruction."""
        self.end()
        program = gdb.selected_inferior().progspace.filename
        if not program:
            raise gdb.GdbError("No executable file specified.")
        with open(program, "rb") as file:
            (entry,) = struct.unpack("<24xQ", file.read(32))
        with no_breakpoints():
            self.connect(program)
            # gdb has moved the symbols by the address at which QEMU loaded lfi-run.
            quietly("file " + re.sub(r"""([\\\s'"])""", r"\\\1", program))
            gdb.Breakpoint(f"*{entry}", internal=True, temporary=True).silent = True
            quietly("continue")
        if not gdb.selected_inferior().pid:
            raise gdb.GdbError("lfi-run exited before the guest could start.")


class EmulatedRun(gdb.Command):
    """Start the guest under QEMU, with the given arguments or the last ones."""

    def __init__(self, name: str, emulator: Emulator, afterwards: list[str]) -> None:
        super().__init__(name, gdb.COMMAND_RUNNING, gdb.COMPLETE_FILENAME)
        self.emulator = emulator
        self.afterwards = afterwards

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        if argument:
            gdb.execute(f"set args {argument}")
        self.emulator.start()
        for command in self.afterwards:
            gdb.execute(command)


def main() -> None:
    candidates = (f"LFI_GDB_WORD_{index}" for index in itertools.count())
    variables = list(itertools.takewhile(lambda name: name in os.environ, candidates))
    if "LFI_GDB_EMULATED" in os.environ:
        emulator = Emulator([os.environ[name] for name in variables])
        EmulatedRun("run", emulator, ["continue"])
        EmulatedRun("start", emulator, ["tbreak -qualified main", "continue"])
        EmulatedRun("starti", emulator, ["frame"])
        gdb.events.gdb_exiting.connect(emulator.end)
        gdb.execute("set exec-file-mismatch off")
        gdb.execute("set can-use-hw-watchpoints 0")
    else:
        gdb.execute("set exec-wrapper " + " ".join(f'"${name}"' for name in variables))
    # The runtime interrupts its own threads with ARCH_DEADLINE_SIGNAL.
    quietly(f"handle SIG{56 if is_arm64() else 61} nostop noprint pass")
    gdb.unwinder.register_unwinder(None, RuntimeUnwinder("lfi"))
    gdb.events.stop.connect(select_guest_frame)
    if not is_arm64():
        gdb.events.inferior_call.connect(ReturnRedirector())


main()
