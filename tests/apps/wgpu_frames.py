"""Draws 30 frames with WebGPU and no window, reads each back, and prints the last one's first pixel."""

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

SHADER = """
@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(select(-1.0, 3.0, i == 1u), select(-1.0, 3.0, i == 2u), 0.0, 1.0);
}
@fragment fn colour() -> @location(0) vec4f { return vec4f(1.0, 0.0, 1.0, 1.0); }
"""

# Without this, it passes no labels on.
set_instance_extras(flags=["Debug"])
adapter = next(a for a in wgpu.gpu.enumerate_adapters_sync() if a.info["backend_type"] == "Vulkan")
device = adapter.request_device_sync()
shader = device.create_shader_module(code=SHADER)
pipeline = device.create_render_pipeline(
    layout="auto",
    vertex={"module": shader, "entry_point": "corner"},
    fragment={"module": shader, "entry_point": "colour", "targets": [{"format": "rgba8unorm"}]},
)
target = device.create_texture(size=(64, 64, 1), format="rgba8unorm", usage="RENDER_ATTACHMENT|COPY_SRC")
for _ in range(30):
    encoder = device.create_command_encoder()
    encoder.push_debug_group("frame")
    attachment = {"view": target.create_view(), "load_op": "clear", "store_op": "store"}
    scene = encoder.begin_render_pass(label="scene", color_attachments=[attachment])
    scene.set_pipeline(pipeline)
    scene.draw(3)
    scene.end()
    encoder.pop_debug_group()
    device.queue.submit([encoder.finish()])
    pixels = device.queue.read_texture({"texture": target}, {"bytes_per_row": 256}, (64, 64, 1))
print(*pixels[:4])
