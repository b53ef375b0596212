"""Writes the recorder's wrappers, its version script and the table of function names."""

from __future__ import annotations

import argparse
import itertools
import re
import zlib
from collections import Counter
from pathlib import Path

import jinja2

import gl_classes
import library_functions
import os_functions
import registry
import vulkan_classes
from gl_memory import MemoryCall, read_memory_calls
from gl_objects import ObjectCall, read_object_calls
from vulkan_registry import read_vulkan

Functions = dict[str, registry.Signature]


def stubs_for(functions: int) -> int:
    """Room to look every function of a signature up in two libraries, and a rare one in many more."""
    return 2 * functions + 16


def classify(name: str, is_of_device: bool) -> dict[str, object]:
    """A function's traits, and its hook with the argument that the hook is about."""
    classes = vulkan_classes if name.startswith("vk") else gl_classes
    traits = [trait for trait, pattern in classes.TRAITS.items() if re.fullmatch(pattern, name)]
    traits += ["of_device"] if is_of_device else []
    hooks = ((hook, argument) for pattern, hook, argument in classes.HOOKS if re.fullmatch(pattern, name))
    return {"traits": traits, "hook": next(hooks, ("none", 0))}


def template_values(
    functions: Functions,
    vulkan_functions: Functions,
    of_device: set[str],
    memory_calls: dict[str, MemoryCall],
    object_calls: dict[str, ObjectCall],
    machine: str,
) -> dict[str, object]:
    uses = Counter(functions.values())
    signatures = sorted(uses)
    names = [*functions, *vulkan_functions, *os_functions.names(machine)]
    offsets = itertools.accumulate((len(name) + 1 for name in names), initial=0)
    table = [
        {
            "name": name,
            "offset": offset,
            "memory_call": list(memory_calls).index(name) + 1 if name in memory_calls else 0,
            "object_call": list(object_calls).index(name) + 1 if name in object_calls else 0,
            "pool": signatures.index(functions[name]) if name in functions else 0,
            **classify(name, name in of_device),
        }
        for name, offset in zip(names, offsets)
    ]
    return {
        "functions": functions,
        "vulkan_functions": vulkan_functions,
        "pools": [(signature, stubs_for(uses[signature])) for signature in signatures],
        "table": table,
        "memory_calls": memory_calls,
        "object_calls": object_calls,
        "ids": {name: index for index, name in enumerate(names)},
        "fingerprint": zlib.crc32(" ".join(names).encode()),
        "os_exports": os_functions.exports(machine),
        "signal_waits": os_functions.SIGNAL_WAITS,
        "written_by_hand": os_functions.WRITTEN_BY_HAND,
    }


def library_values() -> dict[str, object]:
    functions = library_functions.functions()
    texts = sorted({"", *(text for each in functions for text in (each.symbol, each.name, each.source))})
    offsets = itertools.accumulate((len(text) + 1 for text in texts), initial=0)
    return {
        "libraries": library_functions.LIBRARIES,
        "library_functions": functions,
        "pooled_bindings": 4096,
        "library_texts": dict(zip(texts, offsets)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--registry", type=Path, required=True, help="the folder of gl.xml and glx.xml")
    parser.add_argument("--include", type=Path, required=True, help="the folder of EGL/, GL/, GLES/ and GLES2/")
    parser.add_argument("--vulkan", type=Path, required=True, help="vk.xml")
    parser.add_argument("--machine", choices=["x86_64", "aarch64"], required=True)
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()

    functions = registry.read_all(options.registry, options.include)
    gl_xml = options.registry / "gl.xml"
    values = template_values(
        functions, *read_vulkan(options.vulkan), read_memory_calls(gl_xml), read_object_calls(gl_xml), options.machine
    )
    values.update(library_values())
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
