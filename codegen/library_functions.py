"""The functions of CUDA, OpenCL, MPI, OpenMP and the video libraries that an app may be linked against.

One wrapper serves them all, so no signatures are needed. A function that an app looks up need not be listed here.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import mpi_functions

# wire::Library has the same order.
LIBRARIES = ["cuda", "opencl", "nvvideo", "mpi", "openmp", "openacc", "v4l2"]


@dataclass(frozen=True)
class Function:
    symbol: str
    library: str
    use: str = "none"
    """A value of LibraryUse."""
    name: str = ""
    """In reports, if that is not the symbol."""
    source: str = ""
    places: dict[str, int] = field(default_factory=dict)
    """Of the arguments that the recorder looks at."""
    version: str = ""
    """The recorder itself exports it under this version, which only a library that is really there can have."""


OPENCL_VERSIONS = {
    "1.0": """BuildProgram CreateBuffer CreateCommandQueue CreateContext CreateContextFromType CreateEventFromEGLSyncKHR
        CreateFromEGLImageKHR CreateFromGLBuffer CreateFromGLRenderbuffer CreateFromGLTexture2D CreateFromGLTexture3D
        CreateImage2D CreateImage3D CreateKernel CreateKernelsInProgram CreateProgramWithBinary CreateProgramWithSource
        CreateSampler EnqueueAcquireEGLObjectsKHR EnqueueAcquireGLObjects EnqueueBarrier EnqueueCopyBuffer
        EnqueueCopyBufferToImage EnqueueCopyImage EnqueueCopyImageToBuffer EnqueueMapBuffer EnqueueMapImage
        EnqueueMarker EnqueueNDRangeKernel EnqueueNativeKernel EnqueueReadBuffer EnqueueReadImage
        EnqueueReleaseEGLObjectsKHR EnqueueReleaseGLObjects EnqueueTask EnqueueUnmapMemObject EnqueueWaitForEvents
        EnqueueWriteBuffer EnqueueWriteImage Finish Flush GetCommandQueueInfo GetContextInfo GetDeviceIDs GetDeviceInfo
        GetEventInfo GetEventProfilingInfo GetExtensionFunctionAddress GetGLContextInfoKHR GetGLObjectInfo
        GetGLTextureInfo GetImageInfo GetKernelInfo GetKernelWorkGroupInfo GetMemObjectInfo GetPlatformIDs
        GetPlatformInfo GetProgramBuildInfo GetProgramInfo GetSamplerInfo GetSupportedImageFormats ReleaseCommandQueue
        ReleaseContext ReleaseEvent ReleaseKernel ReleaseMemObject ReleaseProgram ReleaseSampler RetainCommandQueue
        RetainContext RetainEvent RetainKernel RetainMemObject RetainProgram RetainSampler SetCommandQueueProperty
        SetKernelArg UnloadCompiler WaitForEvents""",
    "1.1": """CreateEventFromGLsyncKHR CreateSubBuffer CreateSubDevicesEXT CreateUserEvent EnqueueCopyBufferRect
        EnqueueReadBufferRect EnqueueWriteBufferRect ReleaseDeviceEXT RetainDeviceEXT SetEventCallback
        SetMemObjectDestructorCallback SetUserEventStatus""",
    "1.2": """CompileProgram CreateFromGLTexture CreateImage CreateProgramWithBuiltInKernels CreateSubDevices
        EnqueueBarrierWithWaitList EnqueueFillBuffer EnqueueFillImage EnqueueMarkerWithWaitList EnqueueMigrateMemObjects
        GetExtensionFunctionAddressForPlatform GetKernelArgInfo LinkProgram ReleaseDevice RetainDevice
        UnloadPlatformCompiler""",
    "2.0": """CreateCommandQueueWithProperties CreatePipe CreateSamplerWithProperties EnqueueSVMFree EnqueueSVMMap
        EnqueueSVMMemFill EnqueueSVMMemcpy EnqueueSVMUnmap GetKernelSubGroupInfoKHR GetPipeInfo SVMAlloc SVMFree
        SetKernelArgSVMPointer SetKernelExecInfo""",
    "2.1": """CloneKernel CreateProgramWithIL EnqueueSVMMigrateMem GetDeviceAndHostTimer GetHostTimer
        GetKernelSubGroupInfo SetDefaultDeviceCommandQueue""",
    "2.2": "SetProgramReleaseCallback SetProgramSpecializationConstant",
    "3.0": "CreateBufferWithProperties CreateImageWithProperties SetContextDestructorCallback",
}

# The commands that the device is timed for, by the place of their event.
OPENCL_KERNELS = {8: "NDRangeKernel", 4: "Task"}
OPENCL_COMMANDS = {
    4: "SVMUnmap",
    5: "UnmapMemObject",
    6: "MigrateMemObjects",
    7: "FillImage SVMMap SVMMemFill SVMMemcpy SVMMigrateMem",
    8: "ReadBuffer WriteBuffer FillBuffer CopyBuffer CopyImage CopyImageToBuffer CopyBufferToImage MapBuffer",
    9: "NativeKernel",
    10: "ReadImage WriteImage MapImage",
    12: "CopyBufferRect",
    13: "ReadBufferRect WriteBufferRect",
}
OPENCL_USES = {
    "CreateCommandQueue": "create_queue",
    "CreateCommandQueueWithProperties": "create_queue_with_list",
    "GetCommandQueueInfo": "queue_info",
    "GetEventInfo": "event_info",
    "GetEventProfilingInfo": "event_times",
    "Finish": "wait",
    "WaitForEvents": "wait",
    "ReleaseCommandQueue": "release",
    "ReleaseContext": "release",
    "GetContextInfo": "release",
}

CUDA = """CtxCreate_v2 CtxDestroy_v2 CtxPopCurrent_v2 CtxPushCurrent_v2 CtxSetCurrent CtxSynchronize
    DevicePrimaryCtxRetain EventCreate EventQuery EventRecord EventSynchronize GraphLaunch GraphicsEGLRegisterImage
    GraphicsGLRegisterBuffer GraphicsGLRegisterImage GraphicsMapResources GraphicsUnmapResources
    GraphicsUnregisterResource EGLStreamConsumerAcquireFrame EGLStreamConsumerReleaseFrame LaunchCooperativeKernel
    LaunchKernel LaunchKernelEx LibraryLoadData LinkComplete MemAllocAsync MemAllocHost_v2 MemAllocManaged
    MemAllocPitch_v2 MemAlloc_v2 MemFreeAsync MemFreeHost MemFree_v2 MemHostAlloc MemHostRegister_v2 MemPrefetchAsync
    Memcpy Memcpy2DAsync_v2 Memcpy2D_v2 Memcpy3DAsync_v2 Memcpy3D_v2 MemcpyAsync MemcpyDtoDAsync_v2 MemcpyDtoD_v2
    MemcpyDtoHAsync_v2 MemcpyDtoH_v2 MemcpyHtoDAsync_v2 MemcpyHtoD_v2 MemsetD32Async MemsetD32_v2 MemsetD8Async
    MemsetD8_v2 ModuleGetFunction ModuleLoad ModuleLoadData ModuleLoadDataEx StreamCreate StreamDestroy_v2 StreamQuery
    StreamSynchronize StreamWaitEvent"""

DECODER = """CreateDecoder CreateVideoParser CreateVideoSource CtxLock CtxLockCreate CtxLockDestroy CtxUnlock
    DecodePicture DestroyDecoder DestroyVideoParser DestroyVideoSource GetDecodeStatus GetDecoderCaps MapVideoFrame64
    ParseVideoData ReconfigureDecoder UnmapVideoFrame64"""
JPEG = """Create CreateEx CreateSimple Decode DecodeBatched DecodeBatchedInitialize DecodeJpeg DecodeJpegDevice
    DecodeJpegHost DecodeJpegTransferToDevice Destroy EncodeImage EncodeRetrieveBitstream EncodeYUV GetImageInfo
    JpegStateCreate JpegStateDestroy JpegStreamParse"""

# What GCC turns directives into, by their use and the name that reports have for them.
OPENMP = {
    ("parallel", "Parallel region"): """GOMP_parallel GOMP_parallel_reductions GOMP_parallel_sections
        GOMP_parallel_loop_static GOMP_parallel_loop_dynamic GOMP_parallel_loop_guided GOMP_parallel_loop_runtime
        GOMP_parallel_loop_nonmonotonic_dynamic GOMP_parallel_loop_nonmonotonic_guided
        GOMP_parallel_loop_nonmonotonic_runtime GOMP_parallel_loop_maybe_nonmonotonic_runtime""",
    ("new_task", "Task"): "GOMP_task",
    ("task_loop", "Task"): "GOMP_taskloop GOMP_taskloop_ull",
    ("none", "Barrier"): "GOMP_single_copy_start GOMP_single_copy_end",
    ("barrier", "Barrier"): """GOMP_barrier GOMP_barrier_cancel GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end
        GOMP_sections_end_cancel""",
    ("task_wait", "Task wait"): "GOMP_taskwait GOMP_taskwait_depend GOMP_taskgroup_end",
    ("none", "Critical wait"): "GOMP_critical_start GOMP_critical_name_start",
    ("none", "Ordered wait"): "GOMP_ordered_start GOMP_doacross_wait GOMP_doacross_ull_wait",
    ("none", "Lock wait"): "omp_set_lock omp_set_lock_ omp_set_nest_lock omp_set_nest_lock_",
    ("tool", ""): "ompt_start_tool",
}


def opencl() -> list[Function]:
    uses: dict[str, tuple[str, dict[str, int]]] = {name: (use, {}) for name, use in OPENCL_USES.items()}
    for use, commands in (("kernel", OPENCL_KERNELS), ("command", OPENCL_COMMANDS)):
        for place, names in commands.items():
            uses.update({f"Enqueue{name}": (use, {"subject": place}) for name in names.split()})
    uses["GetExtensionFunctionAddress"] = ("lookup", {"subject": 0})
    uses["GetExtensionFunctionAddressForPlatform"] = ("lookup", {"subject": 1})
    functions = [Function("clCreateCommandQueueWithPropertiesKHR", "opencl", "create_queue_with_list")]
    # Its work is not timed, and the summary says so if it sees this call.
    functions.append(Function("clEnqueueCommandBufferKHR", "opencl"))
    for version, names in OPENCL_VERSIONS.items():
        for name in names.split():
            use, places = uses.get(name, ("none", {}))
            functions.append(Function(f"cl{name}", "opencl", use, places=places, version=f"OPENCL_{version}"))
    return functions


def functions() -> list[Function]:
    """In the order of their symbols."""
    found = [
        *opencl(),
        *(Function(f"cu{name}", "cuda") for name in CUDA.split()),
        Function("cuInit", "cuda", "start"),
        Function("cuGetProcAddress", "cuda", "lookup"),
        Function("cuGetProcAddress_v2", "cuda", "lookup"),
        Function("InitializeInjection", "cuda", "tool"),
        Function("NvEncodeAPICreateInstance", "nvvideo", "lookup", source="Encoder"),
        *(Function(f"cuvid{name}", "nvvideo", source="Decoder") for name in DECODER.split()),
        *(Function(f"nvjpeg{name}", "nvvideo", source="JPEG") for name in JPEG.split()),
        *(Function(each, "openmp", use, name) for (use, name), symbols in OPENMP.items() for each in symbols.split()),
        Function("acc_register_library", "openacc", "tool"),
        Function("v4l2_ioctl", "v4l2", "request"),
    ]
    for name, use, source, places in mpi_functions.functions():
        fortran = {**places, "fortran": 1}
        found.append(Function(name, "mpi", use, name, source, places))
        found += [Function(name.lower() + end, "mpi", use, name, source, fortran) for end in ("_", "_f08_")]
    return sorted(found, key=lambda function: function.symbol)
