"""Every way of reaching a graphics function is recorded, once, and behaves as it does without frametap."""

import re

import pytest

from harness import (
    APPS,
    BUILD,
    ON_GPU,
    RECORDER,
    app,
    counts,
    profile,
    profile_transparently,
    report,
    run,
    summary,
    system_library,
    why_empty,
)

SURFACELESS = {"EGL_PLATFORM": "surfaceless"}


@pytest.mark.parametrize("program", ["play", "play_bind_now"])
def test_linked_calls(program):
    assert profile_transparently(app(f"{program} flushes 100 flush-count")) == ["100"]
    assert counts() == {"glFlush": 100}


@pytest.mark.parametrize("route", ["handle", "proc-address", "global"])
def test_looked_up_calls(route):
    assert profile_transparently(app(f"lookups {route}"))[0] == "100"
    assert counts()["glFlush"] == 100


def test_calls_through_ctypes():
    script = f"import ctypes; gl = ctypes.CDLL('{APPS}/libdriver_first.so'); [gl.glFlush() for _ in range(42)]"
    profile(["/usr/bin/python3", "-c", script])
    assert counts() == {"glFlush": 42}


@pytest.mark.parametrize("library", ["GL", "OpenGL", "GLESv2", "GLESv1_CM", "epoxy"])
def test_mesa_gives_the_same_pixels_and_errors_through_each_library(library):
    lines = profile_transparently(app(f"pixels_{library}"), env=SURFACELESS)
    assert lines[0] == "errors 0 3000"
    assert lines[1] in ("ff9933e5", "ff9933e6")  # 0.9, 0.2, 0.6 and 1, as bytes
    assert lines[-1] == "errors 500 300d"  # GL_INVALID_ENUM and EGL_BAD_SURFACE
    expected = {"glClear": 10, "glScissor": 11, "glReadPixels": 1, "glEnable": 2, "eglSwapBuffers": 11}
    assert expected.items() <= counts().items()
    facts = summary()
    assert facts["Frames"] == 10
    if not ON_GPU:
        assert "llvmpipe" in facts["Device"]
        assert "Mesa" in facts["Driver"]


def test_null_stays_null():
    assert profile_transparently(app("lookups absent")) == ["null"] * 7


def test_the_app_sees_its_own_dlerror_and_no_other():
    lines = profile_transparently(app("lookups errors"))
    assert [line == "no error" for line in lines] == [True, True, False, True, False, True]


def test_a_plugin_keeps_its_own_scope_for_default_and_next_lookups():
    assert profile_transparently(app("lookups plugin-scope")) == ["first", "first", "first", "found"]
    assert counts() == {"glGetString": 3}


def test_dlopen_keeps_the_callers_runpath_and_origin():
    assert profile_transparently(app("lookups runpath")) == ["found", "found"]


def test_two_drivers_in_one_process_each_get_their_own_calls():
    assert profile_transparently(app("lookups two-drivers")) == ["first", "second"] * 4
    assert counts() == {"glGetString": 8}


def test_a_driver_can_be_unloaded_and_another_loaded():
    assert profile_transparently(app("lookups reloading")) == ["first", "second"] * 2
    assert counts() == {"glGetString": 4}


def test_a_variable_named_like_a_function_is_left_alone():
    assert profile_transparently(app("lookups variable")) == ["written"]


def test_a_function_outside_the_registries_works_and_is_reported():
    profile(app("lookups unknown"))
    assert "glFromTheFuture" in summary()["Unknown function"]


def test_a_weak_reference_to_an_absent_function_returns_zero_and_is_reported():
    assert profile_transparently(app("lookups weak")) == ["0"]
    assert "glCreateProgram" in summary()["Missing function"]


@pytest.mark.parametrize("swap", ["swap", "swap-khr", "swap-ext", "swap-glx", "swap-oml"])
def test_every_kind_of_swap_ends_one_frame(swap):
    profile(app(f"play repeat 12 [ flush {swap} 1 ]"))
    assert [row["Calls"] for row in report("frame_trace")] == [2] * 12


@pytest.mark.parametrize("swap", ["swap", "swap-oml"])
def test_a_swap_that_fails_ends_no_frame(swap):
    profile(app(f"play repeat 3 [ {swap} 1 {swap} 0 {swap} 0 ]"))
    facts = summary()
    assert (facts["Frames"], facts["OpenGL calls"]) == (3, 9)
    assert "6 in all" in facts["Failed presents"]


@pytest.mark.parametrize("order", ['"$LD_PRELOAD:$0"', '"$0:$LD_PRELOAD"'], ids=["behind", "in front"])
def test_another_interposer_works_in_either_order(order):
    command = ["sh", "-c", f'LD_PRELOAD={order} exec "$@"', APPS / "libinterposer.so"]
    lines = profile_transparently(command + app("play repeat 5 [ flushes 3 swap 1 ] flush-count"))
    assert lines == ["15", "interposer saw 15 flushes and 5 swaps"]
    assert {"glFlush": 15, "eglSwapBuffers": 5}.items() <= counts().items()


def test_the_users_own_preload_is_kept_and_its_calls_are_not_the_apps():
    result = profile(app("play repeat 5 [ flush swap 1 ]"), "-e", f"LD_PRELOAD={APPS}/libinterposer.so")
    assert result.stdout == "interposer saw 5 flushes and 5 swaps\n"
    assert counts() == {"glFlush": 5, "eglSwapBuffers": 5}


@pytest.mark.parametrize("order", ['"$LD_PRELOAD:$0"', '"$0:$LD_PRELOAD"'], ids=["behind", "in front"])
def test_an_allocator_may_call_wrapped_functions_before_the_recorder_starts(order):
    command = ["sh", "-c", f'LD_PRELOAD={order} exec "$@"', system_library("libjemalloc.so.2")]
    script = app("play repeat 4 thread flushes 5000 join flush-count")
    assert profile_transparently(command + script, "--osrt-threshold", "0") == ["20000"]
    assert counts() == {"glFlush": 20000}
    assert counts("--process", "play", name="osrt_sum")["mmap"] > 0


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("wrapper", [[], ["env", "ASAN_OPTIONS=detect_leaks=1"]], ids=["direct", "own options"])
def test_a_sanitized_build_starts_and_stays_quiet(sanitizer, wrapper):
    # Each thread gets the slot that the one before it has left.
    script = app(f"play_{sanitizer} context repeat 3 [ thread [ flushes 9000 finish ] join sleep 50000 ] flush-count")
    # Without address randomisation, which sanitizers of this age cannot cope with on new kernels.
    assert profile_transparently(["setarch", "-R", *wrapper, *script]) == ["27000"]
    assert counts()["glFlush"] == 27000


def test_deep_binding_is_reported():
    assert profile_transparently(app("lookups deep-bind")) == ["first"]
    assert re.search(r"libplugin_first.so was opened with RTLD_DEEPBIND", why_empty("opengl_api_sum"))


def test_the_recorder_needs_only_public_symbols_of_the_c_library():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "-d", RECORDER]).stdout)
    assert [name for name in needed if not re.match(r"(libc|libdl|libpthread)\.so|ld-linux", name)] == []
    imports = run(["nm", "-D", "--undefined-only", RECORDER]).stdout
    assert "@GLIBC_2" in imports
    assert not re.search(r"GLIBC_PRIVATE|__tls_get_addr|sigaction", imports)


def test_only_the_vulkan_layer_and_opencls_queues_allocate_or_start_a_thread():
    objects = [
        path for path in (BUILD / "src/recorder").rglob("*.o") if not re.search("/vulkan/|opencl_queues", str(path))
    ]
    assert len(objects) > 30
    assert not re.search(r"alloc|pthread_create", run(["nm", "--undefined-only", *objects]).stdout)


def test_the_recorder_exports_only_what_it_stands_in_for():
    def exports(library):
        lines = run(["nm", "-D", "--defined-only", library]).stdout.splitlines()
        return {line.split()[2] for line in lines if line.split()[1] != "A"}

    c_library = {name.partition("@")[0] for name in exports(system_library("libc.so.6"))}
    others = {name for name in exports(RECORDER) if name.partition("@")[0] not in c_library}
    assert {name for name in others if not re.fullmatch(r"e?gl\w+@FRAMETAP_GL|cl\w+@OPENCL_\d\.\d", name)} == {
        "__asan_default_options",
        "frametapNegotiateLayer",
        "FrametapLibraryCall",
        "InitializeInjectionNvtx2",
    }


def test_the_recorder_needs_nothing_newer_than_glibc_2_31():
    """And nothing but glibc."""
    dynamic = run(["readelf", "--wide", "--dynamic", "--dyn-syms", RECORDER]).stdout
    versions = {tuple(map(int, number.split("."))) for number in re.findall(r"UND \S+@GLIBC_([\d.]+)", dynamic)}
    assert (2, 17) <= max(versions) <= (2, 31)
    needed = {name for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic) if not name.startswith("ld-")}
    assert needed == {"libc.so.6", "libdl.so.2", "libpthread.so.0"}
