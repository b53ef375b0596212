// A Wayland window on the scripted driver, which commits as NVIDIA's does without explicit sync: a swap waits for the
// frame before, and another thread commits its own once the GPU is done.
#pragma once

/// The GPU is done `delay` microseconds after each swap. The compositor's own time for each frame goes to DISPLAY_LOG.
void open_late_committing_window(long delay);
