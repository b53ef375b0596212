#include "analysis/gpu/draw_sums.h"

#include <gtest/gtest.h>

#include "scene.h"

namespace frametap {
namespace {

/// The shader water takes 3 ms on the given target, and sky takes 1 ms on another.
std::optional<HeaviestDraws> heaviest_with(const char* target, const char* format, const char* caveat = "") {
  Scene scene;
  const auto name = [&](const char* text) { return scene.capture.held.names.add({text, category::text}); };
  scene.capture.held.run.gpu_timing[Api::opengl].caveat = caveat;
  scene.capture.add(
      GpuDraws{{}, 0ns, opengl_queue, name("sky"), name("default framebuffer"), no_name, no_name, 1, 0ns, 1ms});
  scene.capture.add(
      GpuDraws{{}, 0ns, opengl_queue, name("water"), name(target), name("2048 x 2048"), name(format), 1, 1ms, 3ms});
  scene.work(5ms), scene.swap();
  return heaviest_draws(scene.capture, scene.analysis().selection);
}

HeavyDraws heaviest_target(const char* target, const char* format) {
  return heaviest_with(target, format).value_or(HeaviestDraws{}).target.value_or(HeavyDraws{});
}

TEST(HeaviestDraws, ATargetIsDescribedByItsSizeItsKindAndItsLabel) {
  EXPECT_EQ(heaviest_target("framebuffer 2", "DEPTH24_STENCIL8").words, "the 2048 x 2048 depth target");
  EXPECT_EQ(heaviest_target("image 2", "D32_SFLOAT + R8_UNORM").words, "the 2048 x 2048 colour target");
  EXPECT_EQ(heaviest_target("bloom", "RGBA16F").words, "the 2048 x 2048 colour target bloom");
  EXPECT_DOUBLE_EQ(heaviest_target("bloom", "RGBA16F").share, 0.75);
}

TEST(HeaviestDraws, AShaderIsNamedExceptOnATilingGpu) {
  EXPECT_EQ(heaviest_with("a", "R8").value_or(HeaviestDraws{}).shader.value_or(HeavyDraws{}).words, "the shader water");
  EXPECT_FALSE(heaviest_with("a", "R8", "This GPU draws tile by tile.").value_or(HeaviestDraws{}).shader);
}

TEST(HeaviestDraws, ThereAreNoneWithoutTimesOfShaders) {
  Scene scene;
  scene.submit(1ms), scene.swap();
  EXPECT_FALSE(heaviest_draws(scene.capture, scene.analysis().selection));
}

}  // namespace
}  // namespace frametap
