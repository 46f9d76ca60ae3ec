"""Builds a changed copy of the verifier, with its tests, and runs them."""

import json
import os
import shutil
import signal
import subprocess
import tomllib
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .source import ROOT, SOURCE

CRATE = SOURCE.parent
MEMORY_LIMIT = 4 << 30


class Outcome(Enum):
    CAUGHT = "caught"
    TIMED_OUT = "timed out"
    UNVIABLE = "unviable"
    SURVIVED = "survived"


@dataclass
class CompileError:
    message: str
    places: list[tuple[Path, int]]


class Compiler:
    """Calls rustc with what Cargo built for the real verifier: its dependencies and its tables."""

    def __init__(self) -> None:
        manifest = tomllib.loads((CRATE / "Cargo.toml").read_text())
        names = manifest["dependencies"] | manifest["dev-dependencies"]
        dependencies = {name.replace("-", "_") for name in names}
        workspace = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]
        self.flags = ["--edition", workspace["edition"], "--cap-lints=allow", "--error-format=json"]
        self.flags += ["-Cdebug-assertions", "-Cstrip=symbols", "-Cembed-bitcode=no"]
        self.environment = os.environ | {"CARGO_MANIFEST_DIR": str(CRATE)}
        command = "cargo test --quiet --no-run --message-format=json-render-diagnostics"
        command += " --package lfi-verifier --no-default-features --test library"
        for line in subprocess.check_output(command.split(), cwd=ROOT).splitlines():
            match json.loads(line):
                case {"out_dir": directory, "package_id": package} if "lfi-verifier" in package:
                    self.environment["OUT_DIR"] = directory
                case {"target": {"name": name}, "filenames": [library, *_]} if name in dependencies:
                    self.flags += [f"--extern={name}={library}", f"-L{Path(library).parent}"]

    def compile(self, source: Path, directory: Path, flags: list[str]) -> list[CompileError]:
        result = subprocess.run(
            ["rustc", source, *self.flags, *flags, f"--out-dir={directory}"],
            env=self.environment | {"CARGO_TARGET_TMPDIR": str(directory.parent)},
            capture_output=True,
            text=True,
        )
        errors = []
        for line in result.stderr.splitlines():
            if line.startswith("{") and (error := json.loads(line))["level"] == "error":
                places = [(Path(span["file_name"]), span["byte_start"]) for span in error["spans"]]
                errors += [CompileError(error["rendered"], places)] if places else []
        # A full disk, say, must not make a mutant look unviable.
        if result.returncode != 0 and not errors:
            raise SystemExit(f"rustc failed:\n{result.stderr}")
        return errors


class Scratch:
    def __init__(self, compiler: Compiler, directory: Path, flags: list[str]) -> None:
        self.compiler, self.directory, self.flags = compiler, directory, flags
        self.source = directory / "src"
        self.program = directory / "tests"

    def build(self, changed: dict[str, bytes]) -> list[CompileError]:
        """Builds the verifier with these files changed."""
        shutil.rmtree(self.source, ignore_errors=True)
        shutil.copytree(SOURCE, self.source)
        for name, text in changed.items():
            (self.source / name).write_bytes(text)
        library = ["--crate-name=lfi_verifier", "--crate-type=lib", *self.flags]
        tests = ["--crate-name=tests", "--test", *self.flags]
        tests += [f"--extern=lfi_verifier={self.directory}/liblfi_verifier.rlib"]
        errors = self.compiler.compile(self.source / "lib.rs", self.directory, library)
        return errors or self.compiler.compile(CRATE / "tests/main.rs", self.directory, tests)

    def list_tests(self) -> list[str]:
        command = [str(self.program), "--list", "--format=terse"]
        lines = subprocess.check_output(command, text=True).splitlines()
        return [line.removesuffix(": test") for line in lines]

    def run(self, test: str, mutant: int, limit: int) -> tuple[Outcome, float]:
        """Runs one test for at most `limit` seconds of CPU time, and says how many it took."""
        limits = [f"--cpu={limit}:{limit + 5}", f"--as={MEMORY_LIMIT}", "--core=0"]
        process = subprocess.Popen(
            ["prlimit", *limits, self.program, "--test-threads=1", "--exact", test],
            env=os.environ | {"MUTANT": str(mutant), "RUST_BACKTRACE": "0"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        outcomes = {
            0: Outcome.SURVIVED,
            101: Outcome.CAUGHT,
            -signal.SIGABRT: Outcome.CAUGHT,
            -signal.SIGSEGV: Outcome.CAUGHT,
            -signal.SIGXCPU: Outcome.TIMED_OUT,
        }
        if process.returncode not in outcomes:
            raise SystemExit(f"{test} ended with status {process.returncode}")
        return outcomes[process.returncode], usage.ru_utime + usage.ru_stime
