"""What x86-64's guards and stack instructions do, by the manuals."""

from collections import defaultdict
from collections.abc import Callable

import z3

from .constants import CHECKED_EDGE, CHECKED_SLOT, read
from .machine import Fact, Instruction, Machine, Word, between, low_half, unknown

PAGE = read("verifier/src/x86_64/mod.rs", "PAGE_SIZE")
BLOCK = read("verifier/src/x86_64/target_map.rs", "BLOCK")
STACK_REACH = read("verifier/src/x86_64/rules.rs", "STACK_REACH")
WORDS = {name: read("verifier/src/x86_64/guard.rs", name) for name in ("ADDR", "TARGET")}
# What the assembled programs declare. The model's is any that the verifier allows.
MAP = 1 << 20

LONG = {"r11": "r11d", "rdi": "edi", "rsp": "esp"}
IS_VALID = z3.Function("is_valid", z3.BitVecSort(64), z3.BoolSort())


class X86(Machine):
    def __init__(self) -> None:
        super().__init__(PAGE)
        # The registers, and the thread block's words.
        self.values: dict[str, Word] = defaultdict(unknown)
        self.map_distance = unknown()
        self.given += [
            between(self.map_distance, 0, read("verifier/src/layout.rs", "MAP_DISTANCE_LIMIT") - 1),
            self.text_end + self.map_distance <= CHECKED_SLOT - CHECKED_EDGE,
        ]

    def is_safe_target(self, address: Word) -> Fact:
        offset = address - self.base
        return z3.And(self.in_slot(address), z3.Implies(self.in_text(offset), IS_VALID(offset)))

    def has_safe_thread_block(self) -> Fact:
        return z3.And(self.in_slot(self.values["ADDR"]), self.is_safe_target(self.values["TARGET"]))

    def invariants(self, waiting: str) -> Fact:
        margin = STACK_REACH if waiting else 0
        return z3.And(self.in_slot(self.values["rsp"], margin), self.has_safe_thread_block())

    def touch(self, address: Word, size: Word, faults: Fact = True) -> None:
        """The thread block outlives a fault, since the guest's handler may run next."""
        self.claim("the thread block is safe at a fault", self.has_safe_thread_block())
        super().touch(address, size, faults)

    def push(self) -> None:
        self.values["rsp"] -= 8
        self.touch(self.values["rsp"], 8)


def operand(name: str) -> str:
    return f"%fs:{WORDS[name]}" if name in WORDS else f"%{name}"


def assign(text: str, name: str, value: Callable[[dict[str, Word]], Word]) -> Instruction:
    def run(machine: X86) -> None:
        machine.values[name] = value(machine.values)

    return Instruction(text, run)


def move(source: str, to: str) -> Instruction:
    return assign(f"movq {operand(source)}, {operand(to)}", to, lambda values: values[source])


def store_low_half(register: str, word: str) -> Instruction:
    text = f"movl %{LONG[register]}, {operand(word)}"
    return assign(text, word, lambda values: values[word] & -(1 << 32) | low_half(values[register]))


def xor32(source: str, to: str) -> Instruction:
    text = f"xorl %{LONG[source]}, %{LONG[to]}"
    return assign(text, to, lambda values: low_half(values[source] ^ values[to]))


def xor64(source: str, to: str) -> Instruction:
    return assign(f"xorq %{source}, %{to}", to, lambda values: values[source] ^ values[to])


def adjust(amount: Word) -> Instruction:
    return assign(f"addq ${amount}, %rsp", "rsp", lambda values: values["rsp"] + amount)


def align(mask: Word) -> Instruction:
    return assign(f"andq ${mask}, %rsp", "rsp", lambda values: values["rsp"] & mask)


def access(text: str, address: Callable[[X86], Word], size: Word, faults: bool) -> Instruction:
    return Instruction(text, lambda machine: machine.touch(address(machine), size, faults))


def on_stack(mnemonic: str, displacement: Word, size: Word, faults: bool) -> Instruction:
    text = f"{mnemonic} {displacement}(%rsp)"
    return access(text, lambda machine: machine.values["rsp"] + displacement, size, faults)


def store(has_gs: bool, is_narrow: bool) -> Instruction:
    def address(machine: X86) -> Word:
        pointer = machine.values["r11"]
        return (machine.base if has_gs else 0) + (low_half(pointer) if is_narrow else pointer)

    return access(f"movq %rax, {'%gs:' * has_gs}(%r11{'d' * is_narrow})", address, 8, True)


def bit_test(bits: int) -> Instruction:
    """The offset is a signed number of bits, and picks a whole operand."""

    def address(machine: X86) -> Word:
        offset = z3.SignExt(64 - bits, z3.Extract(bits - 1, 0, machine.values["rax"]))
        return machine.base + low_half(machine.values["r11"]) + (offset >> 3 & -(bits // 8))

    register = {16: "ax", 32: "eax"}[bits]
    return access(f"bts %{register}, %gs:(%r11d)", address, bits // 8, True)


def pop(register: str) -> Instruction:
    def run(machine: X86) -> None:
        machine.touch(machine.values["rsp"], 8)
        machine.values["rsp"] += 8
        machine.values[register] = unknown()

    return Instruction(f"popq %{register}", run)


def look_up(error: int = 0) -> Instruction:
    """Each byte of the map is the low byte of a valid target in the same block."""

    def run(machine: X86) -> None:
        offset = low_half(machine.values["r11"] + machine.map_distance + error)
        machine.touch(machine.base + offset, 1)
        byte, described = unknown() & 0xFF, offset - machine.map_distance
        machine.given.append(
            z3.Implies(machine.in_text(described), IS_VALID(described & -BLOCK | byte))
        )
        machine.values["r11"] = machine.values["r11"] & -256 | byte

    return Instruction(f"movb %gs:{MAP + error}(%r11d), %r11b", run)


def branch(mnemonic: str, name: str | None) -> Instruction:
    """With no `name` it is direct, to the next instruction."""

    def run(machine: X86) -> None:
        if mnemonic == "call":
            machine.push()
        machine.branch(machine.is_safe_target(machine.values[name]) if name else True)

    return Instruction(f"{mnemonic} *{operand(name)}" if name else f"{mnemonic} 1f; 1:", run)


def return_through(name: str) -> Instruction:
    """The loader keeps the push and the `ret` if nothing else can write, and else makes a jump."""

    def run(machine: X86) -> None:
        machine.touch(machine.values["rsp"] - 8, 8, faults=z3.FreshBool())
        branch("jmp", name).run(machine)

    return Instruction(f"pushq {operand(name)}; ret", run)


def bare_return(machine: X86) -> None:
    pop("return").run(machine)
    branch("jmp", "return").run(machine)


def string(machine: X86) -> None:
    """The theorem about one step covers any number of them, from a pointer in the slot."""
    machine.claim("the string starts in the slot", machine.in_slot(machine.values["rdi"]))
    machine.values["rdi"] = unknown()


PUSH = Instruction("pushq %rax", X86.push)
RET = Instruction("ret", bare_return)
STRING = Instruction("rep stosq", string)
