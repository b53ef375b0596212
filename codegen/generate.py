"""Writes the recorder's wrappers, its version script and the table of function names."""

from __future__ import annotations

import argparse
import itertools
import zlib
from collections import Counter
from pathlib import Path

import jinja2

import gl_classes
import os_functions
import registry


def stubs_for(functions: int) -> int:
    """Room to look every function of a signature up in two libraries, and a rare one in many more."""
    return 2 * functions + 16


def template_values(functions: dict[str, registry.Signature], machine: str) -> dict[str, object]:
    uses = Counter(functions.values())
    signatures = sorted(uses)
    names = [*functions, *os_functions.names(machine)]
    offsets = itertools.accumulate((len(name) + 1 for name in names), initial=0)
    table = [
        {
            "name": name,
            "offset": offset,
            "traits": ["timed_wait"] if name in os_functions.TIMED_WAITS else gl_classes.traits_of(name),
            "hook": gl_classes.hook_of(name),
            "pool": signatures.index(functions[name]) if name in functions else 0,
        }
        for name, offset in zip(names, offsets)
    ]
    return {
        "functions": functions,
        "pools": [(signature, stubs_for(uses[signature])) for signature in signatures],
        "table": table,
        "ids": {name: index for index, name in enumerate(names)},
        "fingerprint": zlib.crc32(" ".join(names).encode()),
        "os_exports": os_functions.exports(machine),
        "written_by_hand": os_functions.WRITTEN_BY_HAND,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--registry", type=Path, required=True, help="the folder of gl.xml and glx.xml")
    parser.add_argument("--include", type=Path, required=True, help="the folder of EGL/, GL/, GLES/ and GLES2/")
    parser.add_argument("--machine", choices=["x86_64", "aarch64"], required=True)
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()

    values = template_values(registry.read_all(options.registry, options.include), options.machine)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    options.output.mkdir(parents=True, exist_ok=True)
    for name in templates.list_templates(extensions=["j2"]):
        (options.output / Path(name).stem).write_text(templates.get_template(name).render(values), encoding="utf-8")


if __name__ == "__main__":
    main()
