"""The rules of docs/architecture.md: what each folder may include, and who may print or exit."""
import re
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]

CAPTURE = {"base", "wire", "machine", "store", "symbols", "expr", "target", "collect", "record"}
READING = {"base", "wire", "store", "model", "analysis", "export"}

# Beside its own files. One collector may not include another.
MAY_INCLUDE = {
    "base": set(),
    "wire": set(),
    "machine": set(),
    "store": {"base", "wire"},
    "symbols": {"base"},
    "expr": {"base"},
    "target": {"base", "wire", "symbols"},
    "collect": {"base", "wire", "symbols", "expr", "target"},
    "record": CAPTURE,
    "model": {"base", "wire", "store"},
    "analysis": {"base", "wire", "store", "model"},
    "export": READING,
    "live": CAPTURE | READING,
    "daemon": CAPTURE | READING | {"live"},
    "cli": CAPTURE | READING | {"live", "daemon"},
    "client": {"wire", "machine"},
}

# Applications link these, and must not need another library for it.
LIBC_ONLY = {"wire", "machine", "client"}
OTHER_LIBRARIES = re.compile(
    r"bpf/|elfutils/|libelf|gelf|dwarf|libiberty|zstd|zlib|lz4|json|sqlite")

# `_exit` is not here: a forked child that cannot exec has no other way to end.
PRINTS_OR_EXITS = re.compile(
    r"(?<![\w.>])(?:(?:v?printf|puts|putchar|perror|exit|quick_exit|v?errx?|v?warnx?|error)\("
    r"|(?:stdout|stderr|STDOUT_FILENO|STDERR_FILENO)\b)")
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)

FILES = sorted(path.relative_to(TOP) for root in ("src", "client")
               for path in (TOP / root).rglob("*.[ch]"))


def layer_of(path):
    return path.parts[1] if path.parts[0] == "src" else path.parts[0]


def include_faults(path, text):
    layer = layer_of(path)
    for bracket, name in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.M):
        parts = Path(name).parts
        if ".." in parts:
            yield name
        elif len(parts) > 1 and parts[0] in MAY_INCLUDE:
            if parts[0] not in MAY_INCLUDE[layer] | {layer}:
                yield name
            elif layer == parts[0] == "collect" and len(parts) > 2 and len(path.parts) > 3:
                if parts[1] != path.parts[2]:
                    yield name
        elif bracket == "<" and layer in LIBC_ONLY and OTHER_LIBRARIES.match(name):
            yield name


def output_faults(text):
    return PRINTS_OR_EXITS.findall(COMMENT_OR_STRING.sub('""', text))


def test_every_folder_is_in_the_table():
    assert FILES
    assert {layer_of(path) for path in FILES} <= set(MAY_INCLUDE)


def test_folders_include_only_what_they_may():
    assert [f"{path} includes {name}" for path in FILES
            for name in include_faults(path, (TOP / path).read_text())] == []


def test_only_the_command_line_prints_or_exits():
    assert [f"{path} uses {name}" for path in FILES if layer_of(path) != "cli"
            for name in output_faults((TOP / path).read_text())] == []


@pytest.mark.parametrize("path, line", [
    ("src/analysis/a.c", '#include "symbols/names.h"'),
    ("src/record/a.c", "#include <model/model.h>"),
    ("src/base/a.c", '#include "../wire/chunk.h"'),
    ("src/collect/sched/a.c", '#include "collect/sample/records.h"'),
    ("src/wire/a.c", "#include <zstd.h>"),
])
def test_a_forbidden_include_is_found(path, line):
    assert list(include_faults(Path(path), line))


def test_printing_is_found_in_code_only():
    assert output_faults('fputs("x", stderr); exit(1);') == ["stderr", "exit("]
    assert output_faults('/* exit(1) */ snprintf(to, 9, "stdout"); event->exit.status;') == []
