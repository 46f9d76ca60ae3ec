"""Usage: synthesise.py DIRECTORY

Writes the inputs that no source package has. Each comes from a fixed seed.
"""

import json
import math
import sys
import wave
from array import array
from pathlib import Path
from random import Random

SAMPLE_RATE = 44100
WORDS = ["amber", "bolt", "cable", "drum", "ember", "flange", "gasket", "hinge", "écrou", "歯車"]


def write_picture(path: Path, width: int, height: int) -> None:
    """Overlapping shaded discs with grain, so that there are edges, gradients and texture."""
    random = Random(1)
    stride = 3 * width
    pixels = bytearray(stride * height)
    discs = width * height // 1500
    for disc in range(discs):
        radius = 4 + 120 * (discs - disc) ** 4 // discs**4
        x, y = random.randrange(width), random.randrange(height)
        colour = [random.randrange(160) for _ in range(3)]
        grain = random.choice([1, 2, 6, 24])
        shades = bytes(
            channel + 16 * column // radius + random.randrange(grain)
            for column in range(4 * radius)
            for channel in colour
        )
        for row in range(max(y - radius, 0), min(y + radius, height)):
            reach = math.isqrt(radius**2 - (row - y) ** 2)
            left, right = 3 * max(x - reach, 0), 3 * min(x + reach, width)
            shift = 3 * ((row - y + radius) // 2 + random.randrange(radius // 4))
            pixels[row * stride + left : row * stride + right] = shades[shift:][: right - left]
    path.write_bytes(f"P6\n{width} {height}\n255\n".encode() + pixels)


def write_sound(path: Path, notes: int, repeats: int) -> None:
    """Plucked strings, by the Karplus-Strong method, in 16-bit stereo."""
    random = Random(2)
    samples = array("h")
    for _ in range(notes):
        period = random.randrange(60, 400)
        note = [random.randrange(-20000, 20000) for _ in range(period + 1)]
        for index in range(SAMPLE_RATE // 4):
            note.append((note[index] + note[index + 1]) // 2)
            samples.extend((note[-1], (2 * note[-1] + note[-40]) // 4))
    with wave.open(str(path), "wb") as sound:
        sound.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes(samples * repeats)


def make_order(random: Random, number: int) -> dict[str, object]:
    return {
        "id": number,
        "customer": {"name": f"customer-{random.randrange(500)}", "region": random.randrange(23)},
        "paid": random.random() < 0.8,
        "note": " ".join(random.choices(WORDS, k=random.randrange(1, 12))),
        "items": [
            {
                "part": random.choice(WORDS),
                "count": random.choice([*range(1, 10), "unknown"]),
                "price": random.randrange(40000) / 4,
            }
            for _ in range(random.randrange(1, 6))
        ],
    }


def as_yaml(order: dict[str, object], random: Random) -> str:
    """Mixes block and flow styles. One document in twenty is malformed."""
    lines = ["---"]
    for key, value in order.items():
        if isinstance(value, list):
            lines.append(f"{key}:")
            for item in value:
                lines.append("  - " + "\n    ".join(f"{k}: {v}" for k, v in item.items()))
        elif isinstance(value, str):
            lines.append(f"{key}: >\n  {value}")
        else:
            lines.append(f"{key}: {json.dumps(value)}")
    if random.randrange(20) == 0:
        lines.append("unclosed: [1, {2")
    return "\n".join(lines) + "\n"


def write_orders(stem: Path, count: int) -> None:
    random = Random(3)
    orders = [make_order(random, number) for number in range(count)]
    stem.with_suffix(".json").write_text(json.dumps(orders, indent=1))
    stem.with_suffix(".yaml").write_text("".join(as_yaml(it, random) for it in orders), "utf-8")


def make_formula(random: Random, depth: int) -> str:
    """Uses only operations that every C library rounds alike. A few leaves are mistakes."""
    if depth == 0:
        if random.randrange(40) == 0:
            return random.choice(["z", "x x", "min()", "(", "1 +"])
        return random.choice(["x", "y", str(random.randrange(1, 99) / 4)])
    shapes = ["{} + {}", "({} - {})", "{} * {}", "{} / (1 + abs({}))", "min({}, {})"]
    shapes += ["avg({}, sqrt(abs({})))", "(x < y ? {} : {})"]
    operands = (make_formula(random, random.randrange(depth // 2, depth)) for _ in range(2))
    return random.choice(shapes).format(*operands)


def write_formulas(path: Path, count: int) -> None:
    random = Random(4)
    path.write_text("".join(make_formula(random, 6) + "\n" for _ in range(count)))


def main(directory: Path) -> None:
    write_picture(directory / "small.ppm", 160, 120)
    write_picture(directory / "large.ppm", 1024, 768)
    write_picture(directory / "huge.ppm", 1920, 1080)
    write_sound(directory / "small.wav", notes=4, repeats=1)
    write_sound(directory / "large.wav", notes=24, repeats=8)
    write_sound(directory / "huge.wav", notes=24, repeats=30)
    write_orders(directory / "small", 100)
    write_orders(directory / "large", 2500)
    write_orders(directory / "huge", 7000)
    write_formulas(directory / "small.formulas", 200)
    write_formulas(directory / "large.formulas", 4500)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
