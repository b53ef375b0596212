"""Reads the names and signatures of the GL, GLES, GLX and EGL functions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

FLOATING_TYPES = {
    "float": "float",
    "GLfloat": "float",
    "GLclampf": "float",
    "double": "double",
    "GLdouble": "double",
    "GLclampd": "double",
}
PROTOTYPE = re.compile(r"^(\w[\w *]*?)\b(e?gl[A-Z]\w+)\s*\(([^;]*?)\)\s*;", re.MULTILINE)
HEADERS = (
    "EGL/egl.h",
    "EGL/eglext.h",
    "GL/gl.h",
    "GL/glext.h",
    "GL/glx.h",
    "GL/glxext.h",
    "GLES/glext.h",
    "GLES2/gl2ext.h",
)
# In NVIDIA's driver and in no registry. Apps with no X server show each frame with one of these.
UNREGISTERED = ("eglStreamConsumerAcquireAttribNV", "eglStreamConsumerAcquireAttribEXT")


@dataclass(frozen=True, order=True)
class Signature:
    """A function's type as the calling convention sees it.

    Integers, handles and pointers all travel in a 64-bit register or stack slot, so they are all `Word`.
    That lets thousands of functions share about a hundred wrappers.
    """

    result: str
    parameters: tuple[str, ...]


def passed_as(declaration: str) -> str:
    if "*" in declaration or "[" in declaration:
        return "Word"
    return next((FLOATING_TYPES[word] for word in declaration.split() if word in FLOATING_TYPES), "Word")


def signature(result: str, parameters: list[str]) -> Signature:
    return Signature(passed_as(result), tuple(passed_as(p) for p in parameters if p.strip() not in ("void", "")))


def read_xml(path: Path) -> dict[str, Signature]:
    functions = {}
    for command in ElementTree.parse(path).iterfind("commands/command"):
        result, *parameters = (" ".join(e.itertext()) for e in command if e.tag in ("proto", "param"))
        functions[command.findtext("proto/name", "")] = signature(result, parameters)
    return functions


def read_header(path: Path) -> dict[str, Signature]:
    return {
        name: signature(result, parameters.split(","))
        for result, name, parameters in PROTOTYPE.findall(path.read_text(encoding="utf-8"))
    }


def read_all(registry: Path, include: Path) -> dict[str, Signature]:
    """Every function, sorted by name.

    The headers, which Khronos generates from the registries, give what the packaged XML lacks: all of EGL, and the
    extensions that are newer than it.
    """
    sources = {include / name: read_header for name in HEADERS}
    sources.update({registry / "gl.xml": read_xml, registry / "glx.xml": read_xml})
    functions: dict[str, Signature] = {}
    for path, read in sources.items():
        found = read(path)
        if not found:
            raise SystemExit(f"{path} declares no functions")
        functions.update(found)
    functions.update(dict.fromkeys(UNREGISTERED, functions["eglStreamConsumerAcquireAttribKHR"]))
    return dict(sorted(functions.items()))
