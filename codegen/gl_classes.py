"""What each GL, GLX and EGL function is: the traits that analyses see, and the few hooks that the recorder runs."""

from __future__ import annotations

EGL_PRESENT = r"eglSwapBuffers\w*|eglPostSubBufferNV"
PRESENT = rf"{EGL_PRESENT}|glXSwapBuffers(MscOML)?"
DRAW = (
    r"gl(Multi(Mode)?)?Draw(Range)?(Arrays|Element|Mesh|TransformFeedback|Commands|Pixels|Tex|VkImage)\w*"
    r"|glEnd|glCallLists?|glRect[dfisx]v?(OES)?|glEvalMesh[12]|glCallCommandListNV|glBitmap(xOES)?"
    r"|gl(Stencil|Cover|StencilThenCover)(Fill|Stroke)Path(Instanced)?NV"
)
UPLOAD = r"gl(Compressed)?(Multi)?Tex(ture)?(Sub)?Image[123]D(ARB|EXT|OES)?"
TRANSFER = (
    r"glClear(Buffer\w+|Named\w+|Tex\w+)?|glBlit\w*Framebuffer\w*|glDispatchCompute\w*|glGenerate\w*Mipmap\w*"
    r"|gl(Named)?Copy(Tex|MultiTex|Image|Buffer|NamedBuffer|Pixels)\w*|glResolveMultisample\w+|glAccum(xOES)?"
)
WAIT = (
    r"glFinish\w*|glReadn?Pixels\w*|glGetn?(Compressed)?Tex(ture)?(Sub)?Image\w*|glGet(Named)?BufferSubData\w*"
    r"|glMap(Named)?Buffer\w*|e?glClientWaitSync\w*|eglWait(Client|GL|Native)|glXWait\w+"
)
ACQUIRE = r"eglStreamConsumerAcquire\w*|eglStreamAcquireImageNV"
FENCE = r"glFenceSync\w*|eglCreateSync\w*"
SUBMIT = rf"glFlush|{FENCE}|eglMakeCurrent|glXMake\w*Current\w*"

# Names are those of wire::trait.
TRAITS = {
    "present": PRESENT,
    "draw": DRAW,
    "gpu_work": f"{DRAW}|{TRANSFER}|{UPLOAD}",
    "flush_point": f"{PRESENT}|{WAIT}|{SUBMIT}",
    "blocking": f"{PRESENT}|{WAIT}|{ACQUIRE}|eglQueryStreamConsumerEventNV",
}

# Names are those of wire::Hook. The number is the argument that the hook is about: a name, a surface, a context.
# For a context that is made, it is the one to share with.
HOOKS = [
    (r"eglGetProcAddress|glXGetProcAddress(ARB)?", "lookup", 0),
    (r"eglGetDisplay", "get_display", 0),
    (r"eglGetPlatformDisplay(EXT)?", "get_platform_display", 1),
    (r"eglInitialize", "initialize", 0),
    (r"eglTerminate", "terminate", 0),
    (r"eglCreateWindowSurface", "create_window", 2),
    (r"eglCreatePlatformWindowSurface(EXT)?", "create_platform_window", 2),
    (r"glXCreateWindow", "create_glx_window", 2),
    (r"eglCreate\w*(Pbuffer|Pixmap)\w*|glXCreate(GLX)?(Pbuffer|Pixmap)\w*", "create_offscreen", 0),
    (r"eglCreateStreamProducerSurfaceKHR", "create_producer_surface", 2),
    (r"eglCreate\w*Surface\w*", "create_surface", 0),
    (r"eglDestroySurface", "destroy_surface", 1),
    (r"eglSwapInterval", "swap_interval", 1),
    (r"glXSwapInterval(MESA|SGI)", "swap_interval", 0),
    (r"glXSwapIntervalEXT", "swap_interval_of", 2),
    (EGL_PRESENT, "present_unless_false", 1),
    (r"glXSwapBuffersMscOML", "present_unless_negative", 1),
    (r"glXSwapBuffers", "present", 1),
    (r"eglGetOutputLayersEXT", "get_output_layers", 1),
    (r"eglOutputLayerAttribEXT", "set_output_layer", 1),
    (r"eglStreamConsumerOutputEXT", "connect_output", 1),
    (r"eglDestroyStreamKHR", "destroy_stream", 1),
    (r"eglCreateStreamSyncNV", "create_stream_sync", 1),
    (r"eglDestroySync\w*", "destroy_sync", 1),
    (r"eglStreamConsumerAcquireAttrib\w+", "acquire_with_attributes", 1),
    (rf"{ACQUIRE}|eglQueryStreamConsumerEventNV", "acquire", 1),
    (r"eglQueryStream(u64|Attrib|Time)?KHR", "query_stream", 1),
    (r"glXCreateNewContext|glXCreateContextWithConfigSGIX", "create_context", 3),
    (r"eglCreateContext|glXCreateContext\w*", "create_context", 2),
    (r"(egl|glX)DestroyContext", "destroy_context", 1),
    (r"glXMakeCurrent", "make_current", 2),
    (r"eglMakeCurrent|glXMakeContextCurrent|glXMakeCurrentReadSGI", "make_current", 3),
    (r"eglReleaseThread", "release_thread", 0),
    (r"glPushDebugGroup(KHR)?", "push_group", 3),
    (r"glPushGroupMarkerEXT", "push_marker", 1),
    (r"glDebugMessageInsert(ARB|KHR)?", "insert_marker", 5),
    (r"glInsertEventMarkerEXT|glStringMarkerGREMEDY", "insert_marker", 1),
    (r"glPopDebugGroup(KHR)?|glPopGroupMarkerEXT", "pop_group", 0),
    (r"glMap(Named)?BufferRange(EXT)?", "map_range", 3),
    (r"glMap(Named)?Buffer(ARB|EXT|OES)?", "map", 1),
    (r"glClientWaitSync(APPLE)?|eglClientWaitSyncNV", "wait_with_timeout", 2),
    (r"eglClientWaitSync(KHR)?", "wait_with_timeout", 3),
    (r"glFinish|eglWait(Client|GL)", "finish", 0),
    (r"glBind(Buffer|Texture|Renderbuffer)(ARB|EXT|OES)?", "bind_object", 1),
    (r"glBindBuffers?(Base|Range|Offset)\w*", "bind_indexed", 0),
    (r"gl(Bind|Delete)VertexArray\w*|glVertexArrayElementBuffer", "bind_vertex_array", 0),
    (r"glActiveTexture(ARB)?", "select_texture_unit", 0),
    (
        r"glBind(Textures|TextureUnit|MultiTextureEXT)|gl(Bind|Delete)TransformFeedback\w*|glPop(Client)?Attrib",
        "bind_many",
        0,
    ),
    (r"glBindFramebuffer(EXT|OES)?", "bind_framebuffer", 1),
    (r"glBegin", "begin", 0),
    (r"glEnd", "end", 0),
    (r"glNewList", "new_list", 1),
    (r"glEndList", "end_list", 0),
    (r"glCallLists?", "call_list", 0),
    (UPLOAD, "upload", 0),
    (r"glClear(Buffer(f|i|ui)[vi])?", "clear", 0),
    (r"glBlitFramebuffer\w*", "blit", 0),
    (FENCE, "fence", 0),
    (r"glGetQueryObject\w+", "read_query", 0),
    (r"glBeginQuery(ARB|EXT)?", "use_query", 1),
    (r"glBeginQueryIndexed", "use_query", 2),
    (r"gl(QueryCounter|IsQuery|GetQueryBufferObject\w+|BeginConditionalRender)(ARB|EXT|NV)?", "use_query", 0),
    (r"glDeleteQueries(ARB|EXT)?", "delete_queries", 1),
    (r"glGet(Integer|Boolean|Float|Integer64)v|glGetInteger64v(APPLE|EXT)", "get_state", 0),
]
