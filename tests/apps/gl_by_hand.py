"""Calls OpenGL from Python, with no window. GL's constants and functions are attributes of `gl`."""

import ctypes
import os
import re
from pathlib import Path

egl = ctypes.CDLL("libEGL.so.1")
egl.eglGetProcAddress.restype = ctypes.c_void_p
INCLUDE = os.environ.get("FRAMETAP_TEST_HEADERS", "/usr/include")
HEADERS = "".join(Path(INCLUDE, name).read_text() for name in ("GL/gl.h", "GL/glext.h", "EGL/egl.h"))
CONSTANTS = {name: int(value, 16) for name, value in re.findall(r"#define (E?GL_\w+)\s+(0x[0-9A-Fa-f]+)", HEADERS)}


def call(name, *arguments):
    function = ctypes.CFUNCTYPE(ctypes.c_void_p)(egl.eglGetProcAddress(name.encode()))
    return function(*(ctypes.c_void_p(a) if isinstance(a, int) else a for a in arguments)) or 0


class Gl:
    def __getattr__(self, name):
        return (
            CONSTANTS["GL_" + name] if "GL_" + name in CONSTANTS else lambda *arguments: call("gl" + name, *arguments)
        )


gl = Gl()
SURFACELESS = 0x31DD
display = call("eglGetPlatformDisplay", SURFACELESS, 0, 0)
call("eglInitialize", display, 0, 0)


def use(context):
    call("eglMakeCurrent", display, 0, 0, context)
    return context


def new_context(shares_with=0, is_es=False):
    call("eglBindAPI", CONSTANTS["EGL_OPENGL_ES_API" if is_es else "EGL_OPENGL_API"])
    attributes = (ctypes.c_int * 3)(CONSTANTS["EGL_CONTEXT_MAJOR_VERSION"], 3, CONSTANTS["EGL_NONE"])
    return use(call("eglCreateContext", display, 0, shares_with, attributes))


def destroy(context):
    call("eglDestroyContext", display, context)


def new(kind, target):
    """Makes a Texture, Buffer or Renderbuffer, and binds it."""
    name = ctypes.c_uint()
    call(f"glGen{kind}s", 1, ctypes.byref(name))
    call(f"glBind{kind}", target, name.value)
    return name.value


def create(kind, *target):
    """Makes one without binding it."""
    name = ctypes.c_uint()
    call(f"glCreate{kind}s", *target, 1, ctypes.byref(name))
    return name.value


def delete(kind, *names):
    call(f"glDelete{kind}s", len(names), (ctypes.c_uint * len(names))(*names))


def image(side, level=0, target=gl.TEXTURE_2D):
    gl.TexImage2D(target, level, gl.RGBA8, side, side, 0, gl.RGBA, gl.UNSIGNED_BYTE, 0)
