"""Usage: random_loops.py SEED COUNT

Prints assembly, as if from Clang, of COUNT random loops and a table of them. Each adds up addresses
from few registers, so that terms are overwritten, shared and chained through loads in every way.
"""

import random
import sys
from dataclasses import dataclass

# An address is a pointer to the middle of the memory, plus at most this many bytes either way.
REACH = 1 << 18
BYTE = 255
REGISTERS = [*range(3, 12), 16, 17]


@dataclass(frozen=True)
class Value:
    is_pointer: bool
    # The most that it can differ from the pointer, or from zero.
    most: int


class Loop:
    """x0 is the memory, x1 counts the trips, and x2 is a hash of what the loop has seen."""

    def __init__(self, name: str, rng: random.Random) -> None:
        self.name, self.rng = name, rng
        self.lines: list[str] = []
        self.at_start = {it: Value(rng.random() < 0.3, BYTE) for it in REGISTERS}
        self.at_start |= {0: Value(True, 0), 1: Value(False, BYTE)}
        self.changing = rng.sample(REGISTERS, rng.randint(2, 6))
        self.named = [0, 1, *self.changing, *rng.sample(REGISTERS, rng.randint(0, 5))]
        self.values = dict(self.at_start)
        self.latest = 0

    def pick(self, is_pointer: bool) -> int:
        if self.values[self.latest].is_pointer == is_pointer and self.rng.random() < 0.7:
            return self.latest
        return self.rng.choice(
            [it for it in self.named if self.values[it].is_pointer == is_pointer]
        )

    def assign(self, text: str, is_pointer: bool, most: int) -> None:
        if most < REACH:
            is_spare = self.latest in self.changing and self.rng.random() < 0.4
            self.latest = self.latest if is_spare else self.rng.choice(self.changing)
            self.lines.append(text.format(self.latest))
            self.values[self.latest] = Value(is_pointer, most)

    def add(self) -> None:
        is_pointer = self.rng.random() < 0.7
        left, right, factor = self.pick(is_pointer), self.pick(False), self.pick(False)
        shift, step = self.rng.randint(0, 4), self.rng.choice([1, 4, 8, 24, 4095])
        most = self.values[right].most
        forms = [
            (f"add x{{}}, x{left}, x{right}", most),
            (f"add x{{}}, x{left}, x{right}, lsl #{2 * shift}", most << 2 * shift),
            (f"add x{{}}, x{left}, w{right}, sxtw #{shift}", most << shift),
            (f"add x{{}}, x{left}, w{right}, uxtb #{shift}", BYTE << shift),
            (f"smaddl x{{}}, w{right}, w{factor}, x{left}", most * self.values[factor].most),
            (f"add x{{}}, x{left}, #{step}", step),
            (f"sub x{{}}, x{left}, #{step}", step),
            (f"mov x{{}}, x{left}", 0),
        ]
        text, more = self.rng.choice(forms)
        self.assign(text, is_pointer, self.values[left].most + more)

    def take_address(self) -> None:
        self.assign("adrp x{0}, middle\n\tadd x{0}, x{0}, :lo12:middle", True, 0)

    def access(self) -> None:
        base, index = self.pick(True), self.pick(False)
        offset = self.rng.choice([0, 0, 4, 8, 12, -4, 200])
        address = self.rng.choice([f"[x{base}, #{offset}]", f"[x{base}, x{index}]"])
        kind = self.rng.random()
        if kind < 0.2:
            self.lines.append(f"strb w2, {address}")
        elif kind < 0.3:
            pair = self.rng.sample(self.changing, 2)
            self.lines.append(f"ldp w{pair[0]}, w{pair[1]}, [x{base}, #{offset}]")
            for half in pair:
                self.lines += [f"eor x2, x{half}, x2, ror #7", f"and x{half}, x{half}, #0xff"]
                self.values[half] = Value(False, BYTE)
        else:
            self.assign(f"ldrb w{{0}}, {address}\n\teor x2, x{{0}}, x2, ror #7", False, BYTE)

    def interleave(self) -> None:
        """Starts several addresses before it loads from any, as a scheduler would."""
        sums = []
        for _ in range(self.rng.randint(2, 3)):
            self.latest = 0
            self.add()
            sums.append(self.latest)
        for it in self.rng.sample(sums, len(sums)):
            if it != 0 and self.values[it].is_pointer:
                self.lines += [f"ldrb w{it}, [x{it}, #4]", f"eor x2, x{it}, x2, ror #7"]
                self.values[it] = Value(False, BYTE)

    def settle(self, wanted: dict[int, Value]) -> None:
        """Makes each register what the code after a label takes it for."""
        for it in self.changing:
            have, want = self.values[it], wanted[it]
            if have.is_pointer != want.is_pointer or have.most > want.most:
                source = f"w{2 if have.is_pointer else it}"
                made = (
                    f"add x{it}, x0, {source}, uxtb" if want.is_pointer else f"uxtb w{it}, {source}"
                )
                self.lines.append(made)
        self.values = dict(wanted)

    def write(self) -> str:
        for it in REGISTERS:
            start = "add x{}, x0, #{}" if self.at_start[it].is_pointer else "mov x{}, #{}"
            self.lines.append(start.format(it, self.rng.randint(0, BYTE)))
        self.lines += ["mov x1, #5", f".L{self.name}:"]
        for block in range(self.rng.randint(1, 3)):
            if block:
                self.lines.append(f"tbz w2, #{block}, .L{self.name}_{block}")
            steps = [self.add, self.access, self.take_address, self.interleave]
            for step in self.rng.choices(steps, weights=[12, 8, 1, 6], k=self.rng.randint(2, 12)):
                step()
            self.settle(self.at_start)
            self.lines.append(f".L{self.name}_{block}:")
        self.lines += ["subs x1, x1, #1", f"b.ne .L{self.name}"]
        for it in self.rng.sample(REGISTERS, self.rng.randint(0, len(REGISTERS))):
            self.lines += [f"sub x{it}, x{it}, x0"] * self.values[it].is_pointer
            self.lines.append(f"eor x2, x{it}, x2, ror #7")
        head = [f".type {self.name}, @function", f"{self.name}:", "mov x2, x1"]
        return "\n\t".join([*head, *self.lines, "mov x0, x2", "ret"])


def main() -> None:
    seed, count = map(int, sys.argv[1:])
    rng = random.Random(seed)
    names = [f"loop{number}" for number in range(count)]
    print(*(Loop(name, rng).write() for name in names), sep="\n")
    print(f".data\n.globl loops, middle\n.p2align 3\nloops: .xword {', '.join(names)}, 0")
    print(f".bss\n.zero {4 * REACH}\nmiddle: .zero {4 * REACH}")
    print('.ident "clang version 19"')


if __name__ == "__main__":
    main()
