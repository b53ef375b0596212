// Stand in for the scripted driver's own, and return at once: the hardest case for a profiler.
extern "C" void vkCmdSetScissor() {}
extern "C" void vkCmdSetLineWidth() {}
extern "C" void vkCmdSetStencilReference() {}
extern "C" void vkCmdDraw() {}
