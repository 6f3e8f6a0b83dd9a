"""Builds programs against the libwallpath that lies beside the wallpath under test."""
import os
from pathlib import Path

from harness import TOP, WALLPATH, execute

BUILT = Path(WALLPATH).parent / "client"
STATIC = [BUILT / "libwallpath.a"]
SHARED = [f"-L{BUILT}", f"-Wl,-rpath,{BUILT}", "-lwallpath"]
SUBJECTS = TOP / "tests/workloads/subjects"


def link(source: Path, program: Path, *flags: object) -> Path:
    execute("g++" if source.suffix == ".cc" else "gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE",
            "-Wall", "-Werror", f"-I{TOP}/client/include", source, "-o", program, *flags)
    return program


def environment(**options: object) -> dict[str, str]:
    """`environment(output="x")` adds WALLPATH_OUTPUT=x."""
    return {**os.environ, **{f"WALLPATH_{name.upper()}": str(value)
                             for name, value in options.items()}}
