"""What each graphics function is: the traits that analyses see, and the few hooks that the recorder runs."""

from __future__ import annotations

import re

EGL_PRESENT = r"eglSwapBuffers\w*|eglPostSubBufferNV"
PRESENT = rf"{EGL_PRESENT}|glXSwapBuffers(MscOML)?"
DRAW = (
    r"gl(Multi(Mode)?)?Draw(Range)?(Arrays|Element|Mesh|TransformFeedback|Commands|Pixels|Tex|VkImage)\w*"
    r"|glEnd|glCallLists?|glRect[dfisx]v?(OES)?|glEvalMesh[12]"
)
TRANSFER = (
    r"glClear(Buffer\w+|Named\w+|Tex\w+)?|glBlit\w*Framebuffer\w*|glDispatchCompute\w*|glGenerate\w*Mipmap\w*"
    r"|glCopy(Tex|Image|Buffer|NamedBuffer|Pixels)\w*"
)
WAIT = (
    r"glFinish\w*|glReadn?Pixels\w*|glGetn?(Compressed)?Tex(ture)?(Sub)?Image\w*|glGet(Named)?BufferSubData\w*"
    r"|glMap(Named)?Buffer\w*|e?glClientWaitSync\w*|eglWait(Client|GL|Native)|glXWait\w+"
)
SUBMIT = r"glFlush|glFenceSync\w*|eglCreateSync\w*|eglMakeCurrent|glXMake\w*Current\w*"

# Names are those of wire::Trait.
TRAITS = {
    "present": PRESENT,
    "draw": DRAW,
    "gpu_work": f"{DRAW}|{TRANSFER}",
    "flush_point": f"{PRESENT}|{WAIT}|{SUBMIT}",
    "blocking": f"{PRESENT}|{WAIT}",
}

# Names are those of wire::Hook. The number is the argument that the hook reads: a name, a surface or a context.
HOOKS = [
    (r"eglGetProcAddress|glXGetProcAddress(ARB)?", "lookup", 0),
    (EGL_PRESENT, "present_unless_false", 1),
    (r"glXSwapBuffersMscOML", "present_unless_negative", 1),
    (r"glXSwapBuffers", "present", 1),
    (r"eglCreate\w*Surface\w*|glXCreate(Window|Pbuffer|GLXPbufferSGIX)", "create_surface", 0),
    (r"glXMakeCurrent", "make_current", 2),
    (r"eglMakeCurrent|glXMakeContextCurrent|glXMakeCurrentReadSGI", "make_current", 3),
]


def traits_of(name: str) -> list[str]:
    return [trait for trait, pattern in TRAITS.items() if re.fullmatch(pattern, name)]


def hook_of(name: str) -> tuple[str, int]:
    return next(((hook, argument) for pattern, hook, argument in HOOKS if re.fullmatch(pattern, name)), ("none", 0))
