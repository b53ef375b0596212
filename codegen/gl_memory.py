"""The GL functions that change what an object's storage is, and where each has its arguments."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

VENDOR = r"(ARB|EXT|OES|KHR|NV|ANGLE|APPLE|IMG)?"

# Names are those of wire::ObjectKind and wire::GlChange.
CHANGES = [
    (r"gl(Compressed|Copy)?Tex(ture)?Image[123]D(Multisample)?", "texture", "image"),
    (r"gl(Named)?Buffer(Data|Storage)", "buffer", "storage"),
    (r"glTex(ture)?Storage[123]D(Multisample)?", "texture", "storage"),
    (r"gl(Named)?RenderbufferStorage(Multisample)?", "renderbuffer", "storage"),
    (r"glGenerate(Texture)?Mipmap", "texture", "mipmaps"),
    (r"glCreateTextures", "texture", "created"),
    (r"glDeleteTextures", "texture", "deleted"),
    (r"glDeleteBuffers", "buffer", "deleted"),
    (r"glDeleteRenderbuffers", "renderbuffer", "deleted"),
    (r"glObjectLabel|glLabelObject", "texture", "labelled"),
]

# The members of wire::MemoryCall, in order, and what the registry calls each.
ROLES = [
    "texture buffer renderbuffer textures buffers renderbuffers name object",
    "target identifier",
    "level levels",
    "internalformat",
    "type",
    "width",
    "height",
    "depth",
    "samples",
    "size imagesize n length",
]


@dataclass(frozen=True)
class MemoryCall:
    kind: str
    change: str
    places: list[int]  # -1 for an argument that it lacks.


def read_memory_calls(gl_xml: Path) -> dict[str, MemoryCall]:
    calls = {}
    for command in ElementTree.parse(gl_xml).iterfind("commands/command"):
        name = command.findtext("proto/name", "")
        found = [(kind, change) for pattern, kind, change in CHANGES if re.fullmatch(f"({pattern}){VENDOR}", name)]
        if not found:
            continue
        parameters = [p.findtext("name", "").lower() for p in command.iterfind("param")]
        if name == "glLabelObjectEXT":
            parameters[0] = "identifier"
        places = [next((i for i, p in enumerate(parameters) if p in role.split()), -1) for role in ROLES]
        calls[name] = MemoryCall(*found[0], places)
    return calls
