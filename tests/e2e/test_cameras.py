"""V4L2's requests, dropped pictures, and NVIDIA's codecs."""

import re
from pathlib import Path

from pytest import approx

from harness import (
    AT_60_HZ,
    app,
    by_name,
    counts,
    in_python,
    profile,
    profile_transparently,
    query,
    report,
    run,
    scripted,
)


def test_a_late_app_drops_pictures():
    script = "window repeat 20 [ dequeue blocking at 10 sleep 150000 draw 100 swap ]"
    said = profile(scripted(script), env={**AT_60_HZ, "CAMERA_TELLS": "1"}).stdout
    numbers = [int(number) for number in re.findall(r"picture (\d+)", said)]
    missed = numbers[-1] - numbers[0] + 1 - 20
    assert missed >= 3
    assert counts(name="v4l2_sum") == {"VIDIOC_DQBUF": 20}
    assert query("select count from diagnostics where code = 'camera_frames_dropped'") == [(missed,)]
    assert query("select max(value) from counters where name like 'Dropped frames of %'") == [(missed,)]
    assert query("select min(value) from counters where name like 'Latency of %'") == [(approx(5, abs=0.5),)]


THROUGH_LIBV4L2 = """
import ctypes, fcntl, os
library = ctypes.CDLL("libv4l2.so.0", use_errno=True)
device, room = os.open("/dev/null", os.O_RDWR), ctypes.create_string_buffer(256)
for request in (0x80685600, 0xC0D05604, 0xC0D05604, 0xC00456F0):
    print(library.v4l2_ioctl(device, ctypes.c_ulong(request), room), ctypes.get_errno())
print(library.v4l2_fd_open(device, 0))
"""


def test_the_requests_of_the_real_libv4l2_are_those_that_strace_sees():
    run(["strace", "-o", "seen", "-e", "ioctl", *in_python(THROUGH_LIBV4L2)])
    seen = re.findall(r"VIDIOC_\w+", Path("seen").read_text())
    assert len(seen) >= 4
    for flags in ([], ["-t", "+v4l2"]):
        profile_transparently(in_python(THROUGH_LIBV4L2), *flags)
        assert counts(name="v4l2_sum") == {"V4L2 request 240": 1, **{name: seen.count(name) for name in seen}}


def test_the_codecs_calls_pass_unchanged_and_are_timed():
    lines = profile_transparently(app("libraries/codecs"), "-t", "+nvvideo")
    assert lines[1:3] == ["1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 1099511627776 0.5 -2.25", "-5000000000"]
    calls = {(row["Event Type"], row["Name"]): row["Num Calls"] for row in report("nvvideo_api_sum")}
    assert {key: count for key, count in calls.items() if key[0] != "Encoder"} == {
        ("Decoder", "cuvidDecodePicture"): 3,
        ("Decoder", "cuvidNotInAnyList"): 3,
        ("JPEG", "nvjpegEncodeImage"): 3,
    }
    assert by_name("nvvideo_api_sum")["cuvidDecodePicture"]["Min (ns)"] >= 2e6
    assert query("select distinct inside from spans where name = 'usleep' and inside like 'cuvid%'") == [
        ("cuvidDecodePicture",)
    ]
    # The first reaches no kernel.
    assert counts(name="v4l2_sum") == {"VIDIOC_QBUF": 1, "VIDIOC_DQBUF": 1}


def test_the_encoders_table_is_named_as_in_its_header():
    profile(app("libraries/codecs"), "-t", "nvvideo")
    assert {row["Name"] for row in report("nvvideo_api_sum") if row["Event Type"] == "Encoder"} == {
        "NvEncodeAPICreateInstance",
        "nvEncEncodePicture",
        "nvEncLockBitstream",
        "nvEncGetEncodePresetConfigEx",
    }


def test_by_default_an_app_finds_no_function_of_a_library_that_it_lacks():
    assert profile_transparently(app("libraries/codecs"))[-1] == "it sees no other libraries"
