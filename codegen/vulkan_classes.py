"""What each Vulkan function is: the traits that analyses see, and the hooks that the layer runs."""

from __future__ import annotations

DRAW = r"vkCmdDraw\w*"
WORK = (
    rf"{DRAW}|vkCmd(Dispatch|TraceRays|Copy|Blit|Resolve|Clear|Fill|Build|Decompress|Convert)\w*|vkCmdUpdateBuffer"
    r"|vkCmd(Execute|Preprocess)GeneratedCommands\w*|vkCmd(De|En)codeVideoKHR|vkCmdOpticalFlowExecuteNV"
    r"|vkCmdCu(da)?LaunchKernel\w*|vkCmdSubpassShadingHUAWEI"
)
SUBMIT = r"vkQueueSubmit2?(KHR)?"
PRESENT = r"vkQueuePresentKHR"
# The display holds an app back in any of these, since the GPU waits for an image and the app for the GPU.
WAIT = r"vkWaitForFences|vkWaitSemaphores(KHR)?|vk(Queue|Device)WaitIdle|vkAcquireNextImage2?KHR|vkWaitForPresent2?KHR"

# Names are those of wire::trait.
TRAITS = {
    "present": PRESENT,
    "draw": DRAW,
    "gpu_work": WORK,
    "flush_point": f"{SUBMIT}|{PRESENT}",
    "blocking": f"{PRESENT}|{WAIT}|vkGetQueryPoolResults",
    "display_wait": WAIT,
}

# Names are those of wire::Hook. The number is the argument that the hook is about.
HOOKS = [
    (r"vkCreateInstance", "create_instance", 0),
    (r"vkDestroyInstance", "destroy_instance", 0),
    (r"vkCreateDevice", "create_device", 1),
    (r"vkDestroyDevice", "destroy_device", 0),
    (r"vkGetDeviceQueue", "get_queue", 3),
    (r"vkGetDeviceQueue2", "get_queue_2", 2),
    (r"vkQueueSubmit", "submit", 2),
    (r"vkQueueSubmit2(KHR)?", "submit_2", 2),
    (r"vkQueueBeginDebugUtilsLabelEXT", "begin_queue_label", 1),
    (r"vkQueueEndDebugUtilsLabelEXT", "end_queue_label", 0),
    (r"vkQueueInsertDebugUtilsLabelEXT", "insert_queue_label", 1),
    (r"vkWaitForFences", "await_with_timeout", 4),
    (r"vkWaitSemaphores(KHR)?|vkAcquireNextImageKHR", "await_with_timeout", 2),
    (r"vkWaitForPresentKHR", "await_with_timeout", 3),
    (r"vk(Queue|Device)WaitIdle|vkAcquireNextImage2KHR|vkWaitForPresent2KHR", "await", 0),
    (r"vkGetQueryPoolResults", "await_queries", 7),
    (r"vkGetFenceStatus|vkGetSemaphoreCounterValue(KHR)?", "poll", 0),
    (r"vkAllocateMemory", "allocate_memory", 1),
    (r"vkCreateImage", "create_image", 1),
    (r"vkCreateBuffer", "create_buffer", 1),
    (r"vkBindImageMemory", "bind_image", 1),
    (r"vkBindBufferMemory", "bind_buffer", 1),
    (r"vkBindImageMemory2(KHR)?", "bind_images", 2),
    (r"vkBindBufferMemory2(KHR)?", "bind_buffers", 2),
    (r"vkSetDebugUtilsObjectNameEXT|vkDebugMarkerSetObjectNameEXT", "name_object", 1),
    (r"vkFreeMemory", "free_memory", 1),
    (r"vkDestroyImage", "destroy_image", 1),
    (r"vkDestroyBuffer", "destroy_buffer", 1),
    (r"vkCreateShaderModule", "create_module", 1),
    (r"vkCreateGraphicsPipelines", "create_graphics_pipelines", 3),
    (r"vkCreateComputePipelines", "create_compute_pipelines", 3),
    (r"vkCreateRayTracingPipelinesKHR", "create_ray_pipelines", 4),
    (r"vkDestroyShaderModule", "destroy_module", 1),
    (r"vkDestroyPipeline", "destroy_pipeline", 1),
    (r"vkCreateImageView", "create_view", 1),
    (r"vkCreateFramebuffer", "create_framebuffer", 1),
    (r"vkGetSwapchainImagesKHR", "get_swapchain_images", 1),
    (r"vkDestroyImageView", "destroy_view", 1),
    (r"vkDestroyFramebuffer", "destroy_framebuffer", 1),
    (r"vkCreateXlibSurfaceKHR", "create_xlib_surface", 1),
    (r"vkCreateXcbSurfaceKHR", "create_xcb_surface", 1),
    (r"vkCreateWaylandSurfaceKHR", "create_wayland_surface", 1),
    (r"vkCreateHeadlessSurfaceEXT", "create_headless_surface", 1),
    (r"vkCreateDisplayPlaneSurfaceKHR", "create_display_surface", 1),
    (r"vkGetDisplayModePropertiesKHR", "list_display_modes", 3),
    (r"vkGetDisplayModeProperties2KHR", "list_display_modes_2", 3),
    (r"vkCreateDisplayModeKHR", "create_display_mode", 2),
    (r"vkDestroySurfaceKHR", "destroy_vulkan_surface", 1),
    (r"vkCreateSwapchainKHR", "create_swapchain", 1),
    (r"vkCreateSharedSwapchainsKHR", "create_swapchains", 2),
    (r"vkDestroySwapchainKHR", "destroy_swapchain", 1),
    (PRESENT, "queue_present", 1),
    (r"vkGetPastPresentationTimingGOOGLE", "get_past_presents", 1),
    (r"vkCreateRenderPass", "create_render_pass", 1),
    (r"vkCreateRenderPass2(KHR)?", "create_render_pass_2", 1),
    (r"vkDestroyRenderPass", "destroy_render_pass", 1),
    (r"vkCreateCommandPool", "create_pool", 1),
    (r"vkResetCommandPool", "reset_pool", 1),
    (r"vkDestroyCommandPool", "destroy_pool", 1),
    (r"vkAllocateCommandBuffers", "allocate_buffers", 1),
    (r"vkFreeCommandBuffers", "free_buffers", 3),
    (r"vkResetCommandBuffer", "reset_buffer", 0),
    (r"vkBeginCommandBuffer", "begin_buffer", 1),
    (r"vkCmdBeginDebugUtilsLabelEXT|vkCmdDebugMarkerBeginEXT", "begin_label", 1),
    (r"vkCmdEndDebugUtilsLabelEXT|vkCmdDebugMarkerEndEXT", "end_label", 0),
    (r"vkCmdInsertDebugUtilsLabelEXT|vkCmdDebugMarkerInsertEXT", "insert_label", 1),
    (r"vkCmdBeginRenderPass", "begin_pass", 2),
    (r"vkCmdBeginRenderPass2(KHR)?", "begin_pass_2", 2),
    (r"vkCmdNextSubpass", "next_subpass", 1),
    (r"vkCmdNextSubpass2(KHR)?", "next_subpass_2", 1),
    (r"vkCmdBeginRendering(KHR)?", "begin_rendering", 1),
    (r"vkCmdEndRender(Pass|ing)2?(KHR|EXT)?", "end_pass", 0),
    (r"vkCmdBindPipeline", "bind_pipeline", 2),
    (r"vkCmdExecuteCommands", "execute", 2),
    (rf"{WORK}|vkCmd(PipelineBarrier|WaitEvents)2?(KHR)?", "action", 0),
]
