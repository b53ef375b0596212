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
EGL_PROTOTYPE = re.compile(r"^EGLAPI\s+(.+?)\bEGLAPIENTRY\s+(egl\w+)\s*\((.*?)\);", re.MULTILINE)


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
    return Signature(passed_as(result), tuple(passed_as(p) for p in parameters if p.strip() != "void"))


def read_xml(path: Path) -> dict[str, Signature]:
    functions = {}
    for command in ElementTree.parse(path).iterfind("commands/command"):
        result, *parameters = (" ".join(e.itertext()) for e in command if e.tag in ("proto", "param"))
        functions[command.findtext("proto/name", "")] = signature(result, parameters)
    return functions


def read_egl_header(path: Path) -> dict[str, Signature]:
    """Distributions do not package egl.xml, but Khronos generates these headers from it."""
    return {
        name: signature(result, parameters.split(","))
        for result, name, parameters in EGL_PROTOTYPE.findall(path.read_text(encoding="utf-8"))
    }


def read_all(registry: Path, egl_headers: Path) -> dict[str, Signature]:
    """Every function, sorted by name."""
    functions: dict[str, Signature] = {}
    for read, path in (
        (read_xml, registry / "gl.xml"),
        (read_xml, registry / "glx.xml"),
        (read_egl_header, egl_headers / "egl.h"),
        (read_egl_header, egl_headers / "eglext.h"),
    ):
        found = read(path)
        if not found:
            raise SystemExit(f"{path} declares no functions")
        functions.update(found)
    return dict(sorted(functions.items()))
