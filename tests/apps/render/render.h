// A renderer that acts out a script, on the scripted GPU or on Mesa.
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>

#include "script.h"

struct Egl {
  EGLDisplay display = EGL_NO_DISPLAY;
  EGLConfig config = nullptr;
  EGLSurface surface = EGL_NO_SURFACE;
  const EGLint* context_attributes = nullptr;
};
extern Egl egl;

/// Makes the context of this number current, and creates it first if need be. Returns whether it is new.
bool use_context(long number);

/// The steps that mean the same on any driver.
Steps common_steps();
void add_object_steps(Steps& steps);
