// The plug-in that brings Tracy into kit.
#include <tracy/Tracy.hpp>

extern "C" void update() {
  ZoneScopedN("App Update");
  ZoneTransientN(extension, "extension", true);
}
