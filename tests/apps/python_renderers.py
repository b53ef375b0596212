"""Renders ten frames with moderngl or MuJoCo, and then runs the code in its second argument."""

import os
import struct
import sys

import frametap


def with_moderngl():
    import moderngl

    context = moderngl.create_context(standalone=True, backend="egl", require=430)
    target = context.framebuffer(context.texture((512, 512), 4), context.depth_renderbuffer((512, 512)))
    program = context.program(
        vertex_shader="#version 330\nin vec2 at; void main() { gl_Position = vec4(at, 0, 1); }",
        fragment_shader="#version 330\nout vec4 colour; void main() { colour = sin(gl_FragCoord); }",
    )
    corners = context.buffer(struct.pack("6f", -1, -1, 3, -1, -1, 3))
    triangle = context.vertex_array(program, corners, "at")
    target.use()
    for _ in range(10):
        with context.debug_scope("scene"):
            target.clear()
            with context.debug_scope("triangle"):
                triangle.render()
        target.read()
        frametap.frame_mark()
    return context


def with_mujoco():
    os.environ["MUJOCO_GL"] = "egl"
    import mujoco

    model = mujoco.MjModel.from_xml_string(
        '<mujoco><visual><global offwidth="320" offheight="240"/><quality offsamples="4" shadowsize="1024"/></visual>'
        '<worldbody><light pos="0 0 3"/><body><freejoint/><geom size="0.3"/></body></worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    renderer = mujoco.Renderer(model, 240, 320)
    for _ in range(10):
        mujoco.mj_step(model, data)
        renderer.update_scene(data)
        assert renderer.render().any()
    return renderer


kept = {"moderngl": with_moderngl, "mujoco": with_mujoco}[sys.argv[1]]()
exec(sys.argv[2])
sys.stdout.flush()
os._exit(0)
