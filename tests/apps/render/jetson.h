// What apps do on a Jetson: read a camera, and drive a display with no window system.
#pragma once

#include "script.h"

/// The descriptor of the scripted display, which is opened at the first call.
int drm_device();
void wait_for_flip();

void add_jetson_steps(Steps& steps);
