"""Weakens rows of the allowlists. The tests of tests/evidence/decoding must catch these."""

import re
import shutil
import subprocess
from pathlib import Path

from .scratch import Outcome
from .source import ROOT, SOURCE, File, Mutant

MEMBERS = ["verifier", "runtime/demangle", "tests/evidence/decoding"]
TEST = ["cargo", "test", "--quiet", "--package=lfi-decoding", "--bin=lfi-decoding"]

# For each kind of weakening, a word of a row and what replaces it.
KINDS = {
    "x86_64": {
        "out": "in",
        "out8": "in",
        "mem|src": "address",
        "mem": "src",
        "vsib|vsrc": "mem",
        "vsib": "vsrc",
        "avx|avx512": "-",
        "x87|mxcsr|direction": "-",
        "x87-control|x87-raw": "x87",
        "jump|call|indirect-jump|indirect-call": "",
        "bit-offset|string-rsi|string-rdi": "",
        "string-both": "string-rdi",
        "timers|cpuid|random|cache|gathers": "",
    },
    "arm64": {
        "out": "in",
        "in": "imm5",
        r"out\|sp|out-pair": "out",
        "access": "probe",
        r"st\w+ +:": "store : load",
        "access|probe|indexed|zero-block": "",
        "jump|call|indirect-jump|indirect-call": "",
        "writeback|load-pair|status": "",
        "fp-control|exclusives|timers|cpuid": "",
        r"\w+!=[01.,]+": "",
    },
}


def weakened_rows() -> list[list[Mutant]]:
    """The mutants of each kind."""
    kinds = []
    for architecture, replacements in KINDS.items():
        tables = [File(path) for path in sorted(SOURCE.glob(f"{architecture}/allowlist/*.txt"))]
        for word, replacement in replacements.items():
            # The first alternative passes over comments.
            pattern = re.compile(rf"^#.*|(?<=[ ,])({word})(?=[ ,]|$)".encode(), re.MULTILINE)
            kinds.append(
                [
                    Mutant(table, match.start(), match.end(), replacement)
                    for table in tables
                    for match in pattern.finditer(table.text)
                    if match[1]
                ]
            )
    assert all(kinds), "a kind of weakening fits no row"
    return kinds


class Workspace:
    """A copy of the crates, for Cargo, since a changed row needs the build script."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        for member in MEMBERS:
            shutil.rmtree(directory / member, ignore_errors=True)
            # With new times, or Cargo could keep the last run's mutant.
            shutil.copytree(ROOT / member, directory / member, copy_function=shutil.copy)
        shutil.copy(ROOT / "Cargo.lock", directory)
        manifest = (ROOT / "Cargo.toml").read_text()
        manifest = re.sub(r"members = \[[^]]*\]", f"members = {MEMBERS}", manifest)
        (directory / "Cargo.toml").write_text(manifest)
        if self.cargo().returncode != 0:
            raise SystemExit(f"In {directory}, this fails without any mutant: {' '.join(TEST)}")

    def cargo(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [*TEST, f"--target-dir={self.directory}/target", *arguments]
        return subprocess.run(command, cwd=self.directory, capture_output=True, text=True)

    def judge(self, mutant: Mutant) -> Outcome:
        table = self.directory / "verifier/src" / mutant.file.name
        table.write_bytes(mutant.applied())
        result = self.cargo("--", mutant.file.name.partition("/")[0] + "::")
        table.write_bytes(mutant.file.text)
        if result.returncode == 0:
            return Outcome.SURVIVED
        if "test result: FAILED" in result.stdout:
            return Outcome.CAUGHT
        if "failed to run custom build command for `lfi-verifier" in result.stderr:
            return Outcome.UNVIABLE
        raise SystemExit(result.stderr)
