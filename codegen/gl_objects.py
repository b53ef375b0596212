"""The GL functions that tell which shader, render target, texture or buffer the app works on."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from gl_classes import UPLOAD

VENDOR = r"(ARB|EXT|OES|KHR|NV|ANGLE|APPLE|IMG|OVR)?"

# Names are those of recorder::ObjectCall::Use.
USES = [
    (r"glShaderSource", "shader_source"),
    (r"glShaderBinary", "shader_binary"),
    (r"gl(Compile|Specialize)Shader|glCompileShaderInclude", "compile"),
    (r"glAttach(Shader|Object)", "attach_shader"),
    (r"glDetach(Shader|Object)", "detach_shader"),
    (r"glLinkProgram", "link"),
    (r"glProgramBinary", "program_binary"),
    (r"glCreateShaderProgramv", "create_from_source"),
    (r"glGet(Shader|Program)iv(?!ARB|NV)|glGetObjectParameteriv(?=ARB)", "ask_status"),
    (r"glDelete(Shader|Program|Object)", "delete_program"),
    (r"glUseProgram(Object)?", "use_program"),
    (r"glBindProgramPipeline", "bind_pipeline"),
    (r"glUseProgramStages", "use_stages"),
    (r"glDeleteProgramPipelines", "delete_pipelines"),
    (r"glObjectLabel|glLabelObject", "label"),
    (rf"{UPLOAD}|glTex(ture)?Storage[123]D|glGenerate(Texture)?Mipmap", "fill_texture"),
    (r"gl(Named)?Buffer(Data|SubData|Storage)", "fill_buffer"),
    (r"gl(Map|FlushMapped)(Named)?BufferRange", "map_buffer"),
    (r"glBindFramebuffer", "bind_framebuffer"),
    (r"gl(Named)?FramebufferTexture([123]D|Layer|Face)?(Multisample)?(Multiview)?", "attach_texture"),
    (r"gl(Named)?FramebufferRenderbuffer", "attach_renderbuffer"),
    (r"glDeleteFramebuffers", "delete_framebuffers"),
    (r"glDispatchCompute\w*", "dispatch"),
    (r"gl(Clear|Blit)NamedFramebuffer\w*", "fill_framebuffer"),
]

# The members of recorder::ObjectCall after its use, in order, and what the registry calls each.
ROLES = [
    "texture buffer renderbuffer",
    "target",
    "framebuffer drawframebuffer",
    "attachment",
    "level",
    "width",
    "height",
    "depth",
    "format",
    "type",
    "size imagesize length",
    "data pixels bits",
    "access",
]


@dataclass(frozen=True)
class ObjectCall:
    use: str
    places: tuple[int, ...]  # -1 for an argument that it lacks.


def read_object_calls(gl_xml: Path) -> dict[str, ObjectCall]:
    calls = {}
    for command in ElementTree.parse(gl_xml).iterfind("commands/command"):
        name = command.findtext("proto/name", "")
        use = next((use for pattern, use in USES if re.fullmatch(f"({pattern}){VENDOR}", name)), None)
        if use is not None:
            parameters = [p.findtext("name", "").lower() for p in command.iterfind("param")]
            places = (next((i for i, p in enumerate(parameters) if p in role.split()), -1) for role in ROLES)
            calls[name] = ObjectCall(use, tuple(places))
    return calls
