"""Usage: python3 -m tests.programs.same_output PROGRAM CONFIG...

Each build of the program passes lfi-verify, and under lfi-run gives the native build's output.
"""

import subprocess
import sys

from bench.executable import Executable
from bench.workload import BUILDS, ROOT, Workload, WorkloadError


def main(program: str, *configs: str) -> None:
    paths = [BUILDS / config / program for config in configs]
    name = f"programs/{program} ({', '.join(configs)})"
    try:
        for path in paths:
            subprocess.run(
                [ROOT / "build/bin/lfi-verify", "--sandbox=stores", path],
                check=True,
                stdout=subprocess.PIPE,
            )
        native = Executable.read(BUILDS / "native" / program)
        Workload(program, "test").check(native, [Executable.read(path) for path in paths])
    except (WorkloadError, subprocess.CalledProcessError) as error:
        sys.exit(f"FAIL {name}\n    {error}")
    print(f"ok   {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
