"""Random x86-64 functions."""

import random
import re

from tests.evidence.fuzzing.programs.function import LOCALS, Function, labels, table
from tests.evidence.fuzzing.programs.x86_64 import steps

RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI = range(8)
CALLEE_SAVED = [RBX, RBP, 12, 13, 14, 15]
ARGUMENTS = [RDI, RSI, RDX, RCX, 8, 9]
LEGACY = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"]
# The registers' names, by the suffix for their size.
NAMES = {
    "q": [f"%r{name}" for name in LEGACY] + [f"%r{number}" for number in range(8, 16)],
    "l": [f"%e{name}" for name in LEGACY] + [f"%r{number}d" for number in range(8, 16)],
    "w": [f"%{name}" for name in LEGACY] + [f"%r{number}w" for number in range(8, 16)],
    "b": [f"%{name.removesuffix('x')}l" for name in LEGACY] + [f"%r{n}b" for n in range(8, 16)],
}
QUAD, LONG = NAMES["q"], NAMES["l"]
NUMBERS = {name: number for names in NAMES.values() for number, name in enumerate(names)}
NUMBERS |= {f"%{name[0]}h": number for number, name in enumerate(LEGACY[:4])}
# Further than this from %rsp, an access or an adjustment needs a guard.
REACH = 512 << 10


class X86Function(Function):
    JUMP = "jmp"
    CONDITIONS = steps.CONDITIONS
    STEPS = steps.STEPS
    ARITHMETIC = steps.ARITHMETIC
    PERSONAL = steps.PERSONAL
    NEEDS_FRAME_POINTER = steps.NEEDS_FRAME_POINTER

    def __init__(self, chance: random.Random, by_person: bool, callees: list[str]) -> None:
        super().__init__(chance, by_person, callees)
        self.suffix = "q"
        frame = [RSP, RBP] if self.has_frame_pointer else [RSP]
        self.registers = [number for number in range(16) if number not in frame]
        if chance.random() < 0.6:
            self.pointers, self.data = [RSI, RDI], [RAX, RCX, RDX, RBX]
        rest = [number for number in self.registers if number not in self.pointers + self.data]
        chance.shuffle(rest)
        self.temporaries, self.indexes = rest[:2], rest[2:3]
        self.pointers, self.data = self.pointers + rest[3:5], rest[5:] + self.data

    def spell(self, name: str, register: int) -> dict[str, str]:
        suffixes = {"": "q", "w": "l", "x": "w", "y": "b", "z": self.suffix}
        return {size + name: NAMES[suffix][register] for size, suffix in suffixes.items()}

    def step_from(self, template: str) -> None:
        chance = self.chance
        named = {NUMBERS.get(name, RSP) for name in re.findall(r"%\w+", template)}
        free = [n for n in self.writable(self.data) if n < RSP]
        free += [n for n in self.writable(self.pointers) if n in (RSI, RDI)]
        if named & {RAX, RCX, RDX, RBX, RSI, RDI} - set(free):
            return
        parts = {"guard": steps.GUARDS, "m": steps.ADDRESSES, "fixed": steps.FIXED_ADDRESSES}
        template = re.sub("{(guard|m|fixed)}", lambda it: chance.choice(parts[it[1]]), template)
        self.suffix = chance.choice("bwlq")
        choices: dict[str, list[object]] = {
            "z": [self.suffix],
            "alu": [*steps.OPERATIONS],
            "bit": ["bt", "bts", "btr", "btc"],
            "loop": ["", "e", "ne"],
            "scale": [1, 2, 4, 8],
            "alignment": [16, 4096, 1 << 20],
            "bits": [32767, 32768, -32769, chance.randrange(-1 << 30, 1 << 30)],
            "frame": [8, 128, 136, REACH - 8, REACH, REACH + 8, 8 * chance.randrange(1, 1 << 18)],
        }
        names = {name: str(chance.choice(values)) for name, values in choices.items()}
        # A temporary that the step also names could not keep its value.
        hidden = sorted(named & set(self.data))
        self.frozen += hidden
        self.fill(template, names)
        del self.frozen[len(self.frozen) - len(hidden) :]

    def branch_maybe(self, label: str) -> None:
        test = (
            f"testb ${1 << self.chance.randrange(8)}, {NAMES['b'][self.chance.choice(self.data)]}"
        )
        if self.chance.random() < 0.5:
            self.emit(test)
        self.emit(f"j{self.chance.choice(self.CONDITIONS)} {label}")

    def loop(self) -> None:
        free = self.writable(self.data)
        if len(free) < 3:
            return
        number, trips = self.chance.choice(free), self.chance.randint(1, 3)
        c = QUAD[number]
        forms = [
            (f"movq ${trips}, {c}", f"decq {c}; jnz"),
            (f"movq $-{trips}, {c}", f"addq $1, {c}; jnc"),
            (f"xorq {c}, {c}", f"leaq 8({c}), {c}; cmpq ${8 * trips}, {c}; jb"),
        ]
        start, repeat = self.chance.choice(forms)
        self.emit(start)
        self.loop_body(repeat, [number], [number])

    def dispatch(self, cases: list[str]) -> None:
        u, v, i = (QUAD[number] for number in self.temporaries + self.indexes)
        name = next(labels).replace("BB", "JTI")
        addresses = table(name, [f".quad {case}" for case in cases])
        forms = [
            f"jmpq *{name}(,{i},8); {addresses}",
            f"movq {name}(,{i},8), {u}; notrack jmpq *{u}; {addresses}",
            f"leaq {name}(%rip), {u}; jmpq *({u},{i},8); {addresses}",
            f"leaq {name}(%rip), {u}; movslq ({u},{i},4), {v}; leaq ({u},{v}), {v}; jmpq *{v}; "
            + table(name, [f".long {case}-{name}" for case in cases]),
        ]
        if self.by_person:
            forms.append(f"jmpq *{name}(,{i},8); .p2align 3; {name}: .quad {', '.join(cases)}")
        chooser = QUAD[self.chance.choice(self.data)]
        self.emit(f"movq {chooser}, {i}; andq $3, {i}; {self.chance.choice(forms)}")

    def go_to(self, name: str, mnemonic: str, free: list[int]) -> None:
        register, pointer = QUAD[self.chance.choice(free)], next(labels)
        pointed = table(pointer, [f".quad {name}"])
        forms = [
            f"{mnemonic} {name}",
            f"movq ${name}, {register}; {mnemonic} *{register}",
            f"{mnemonic} *{pointer}(%rip); {pointed}",
            f"movq ${pointer}, {register}; {mnemonic} *({register}); {pointed}",
            f"movq ${name}, %fs:target@tpoff; {mnemonic} *%fs:target@tpoff",
        ]
        self.emit(self.chance.choice(forms))

    def go_to_callee(self, mnemonic: str) -> None:
        self.emit("; ".join(f"leaq {n}(%rax), {QUAD[n]}" for n in ARGUMENTS))
        self.go_to(self.chance.choice(self.callees), mnemonic, [RAX, 10, 11])

    def call(self) -> None:
        if self.by_person:
            self.call_subroutine()
        elif self.callees and all(number in CALLEE_SAVED for number in self.frozen):
            self.emit("movq (%rsp), %rax")
            self.go_to_callee("call")
            self.emit("addq %rax, (%rsp)")
            self.initialize([number for number in self.registers if number not in CALLEE_SAVED])

    def call_subroutine(self) -> None:
        """The callee shares all its caller's registers, and the flags."""
        if free := self.writable(self.temporaries):
            name, slot = next(labels), f"returns+{8 * self.depth}"
            self.go_to(name, "call", free)
            # The caller's locals stay in reach of %rsp, so the return address goes elsewhere.
            with self.subroutine(name), self.keeping():
                self.emit(f"popq {slot}")
                self.block(4)
                self.emit(f"pushq {slot}; ret")

    def initialize(self, registers: list[int]) -> None:
        for number in registers:
            start = f"table{self.chance.randrange(3)}"
            if number in self.indexes:
                self.emit(f"movl ${self.chance.randrange(64)}, {LONG[number]}")
            elif number in self.pointers:
                self.emit(f"leaq {start}(%rip), {QUAD[number]}")
            elif number in self.data:
                self.emit(f"movq {start}+{8 * self.chance.randrange(64)}, {QUAD[number]}")

    def write(self, name: str, length: int) -> None:
        saved = [QUAD[number] for number in CALLEE_SAVED if not self.by_person]
        self.lines += [f"pushq {register}" for register in saved]
        if self.has_frame_pointer:
            self.emit("pushq %rbp; movq %rsp, %rbp")
        self.emit(f"subq ${LOCALS}, %rsp")
        for at in range(LOCALS // 8):
            self.emit(f"movq {QUAD[ARGUMENTS[at % len(ARGUMENTS)]]}, {8 * at}(%rsp)")
        self.initialize(self.registers)
        for _ in range(length):
            self.block(5)
        kept = self.results()
        self.lines += [f"movl $0, {LONG[n]}" for n in self.registers if n not in kept]
        self.lines += [f"adcq {QUAD[n]}, %rax; rolq $7, %rax" for n in kept if not self.by_person]
        self.lines += [f"movq {at}(%rsp), %xmm3; paddq %xmm3, %xmm4" for at in range(0, LOCALS, 8)]
        self.emit("leave" if self.has_frame_pointer else f"leaq {LOCALS}(%rsp), %rsp")
        self.lines += [f"popq {register}" for register in reversed(saved)]
        if not self.callees or self.chance.random() < 0.7:
            self.emit("ret")
        elif self.by_person:
            self.go_to(f"{name}_tail", "jmp", self.temporaries[:1])
            self.emit(f".globl {name}_tail; {name}_tail: movl $0, {LONG[self.temporaries[0]]}; ret")
        else:
            self.go_to_callee("jmp")
