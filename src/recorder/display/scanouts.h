// Watches the DRM requests that put a buffer on a display. In an app that presents through no graphics API, as
// Jetson's video renderer does, each ends a frame.
#pragma once

namespace frametap::recorder {

enum class KmsClient { app_alone, gbm, driver };

/// Says who makes this process's DRM requests: the app, for frames of a GBM surface, or an EGL or Vulkan driver. Either
/// way they are no frames of their own.
void set_kms_client(KmsClient client);

}  // namespace frametap::recorder
