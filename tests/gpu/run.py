"""Runs the bundle of scripts/test-gpu: `frametap check`, the tests of tests.txt, and the overhead benchmark."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FRAMETAP = ROOT / "build/bin/frametap"
# Some containers mount NVIDIA's driver here, where no loader looks. The keys are columns of `frametap info`.
HIDDEN_DRIVERS = {
    "OpenGL": ("/usr/local/nvidia/share/glvnd/egl_vendor.d/10_nvidia.json", ["__EGL_VENDOR_LIBRARY_FILENAMES"]),
    "Vulkan": ("/usr/local/nvidia/share/vulkan/icd.d/nvidia_icd.json", ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]),
}
FIRST_FRAMES = {"OpenGL": "render_mesa pbuffer clear swap", "Vulkan": "render_vulkan dispatch 1 submit wait quit"}
SOFTWARE = ("llvmpipe", "softpipe", "SwiftShader")
# In seconds. Together they keep a run under 8 minutes.
LIMITS = {"devices": 40, "check": 50, "tests": 240, "benchmark": 120}


def supply_missing_libraries(folder):
    """The machine's own come first, since its drivers were made for them."""
    load = [sys.executable, "-S", "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])"]
    missing = [
        path
        for path in sorted(ROOT.glob("fallback/*.so*"))
        if subprocess.run([*load, path.name], capture_output=True).returncode != 0
    ]
    for path in missing:
        (folder / path.name).symlink_to(path)
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(folder)]))
    print("Libraries from the bundle:", ", ".join(path.name for path in missing) or "none")


def real_gpus():
    devices = json.loads(subprocess.check_output([FRAMETAP, "info", "-f", "json"]))["devices"]
    return [device for device in devices if device["Type"] != "software"]


def point_loaders_at_hidden_drivers(gpus):
    for api, (manifest, variables) in HIDDEN_DRIVERS.items():
        is_chosen = any(name in os.environ for name in variables)
        if Path(manifest).exists() and not is_chosen and not any(gpu[api] for gpu in gpus):
            os.environ.update(dict.fromkeys(variables, manifest))
            print(f"{api} driver: {manifest}")


def run_within(seconds, command, **options):
    """Returns whether it ended well and in time."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options) as process:
        try:
            return process.wait(seconds) == 0
        except subprocess.TimeoutExpired:
            print(f"\nStopped after {seconds} s.")
            return False
        finally:
            # After an interrupt, pytest still reports the tests that it has run.
            for number in (signal.SIGINT, signal.SIGKILL):
                if process.poll() is None:
                    os.killpg(process.pid, number)
                    time.sleep(2)


def tests_reach_the_gpu(has_gpu):
    """A pass on a software driver beside a real GPU would say nothing about that GPU."""
    is_well = True
    for api, line in FIRST_FRAMES.items():
        name, *script = line.split()
        profile = [FRAMETAP, "profile", "-o", api, ROOT / "build/tests/apps" / name, *script]
        device = None
        if run_within(LIMITS["devices"] / 2, profile, stderr=subprocess.DEVNULL):
            stats = [FRAMETAP, "stats", "-r", "summary", "-f", "json", f"{api}.ftap"]
            rows = json.loads(subprocess.check_output(stats, stderr=subprocess.DEVNULL))
            device = next(row["Value"] for row in rows if row["Name"] == "Device")
        print(f"- The tests and the benchmark get {device or 'no device'} for {api}.")
        is_well = is_well and device is not None and not (has_gpu and any(word in device for word in SOFTWARE))
    return is_well


def run_check(is_quick):
    flags = ["--only", "calls"] if is_quick else ["--timeout", str(LIMITS["check"] - 5)]
    return run_within(LIMITS["check"], [FRAMETAP, "check", "-f", "markdown", *flags])


def run_tests(is_quick):
    lines = (ROOT / "tests/gpu/tests.txt").read_text().splitlines()
    tests = [f"tests/e2e/{line}" for line in lines if line and not line.startswith("#")]
    env = {
        **os.environ,
        "PYTHONPATH": str(ROOT / "pytest"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "FRAMETAP_TEST_GPU": "1",
        "FRAMETAP_TEST_HEADERS": str(ROOT / "headers"),
        "FRAMETAP_TEST_PYTHON": sys.executable,
    }
    # pytest fails on a listed test that is gone, even if -k would leave it out.
    few = ["-k", "each_library or old_ways or can_be_switched_off"] if is_quick else []
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *few, *tests]
    return run_within(LIMITS["tests"], [*command, f"--basetemp={Path.cwd()}/tests"], cwd=ROOT, env=env)


def run_benchmark(is_quick):
    command = [sys.executable, "-B", ROOT / "benchmarks/benchmark.py", "--only", "gpu"]
    return run_within(LIMITS["benchmark"], [*command, "--rounds", "1" if is_quick else "3"])


def main():
    parser = argparse.ArgumentParser(prog="scripts/test-gpu", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that each part starts")
    is_quick = parser.parse_args().quick
    sys.stdout.reconfigure(line_buffering=True)
    for name in ("FRAMETAP_BUILD", "FRAMETAP_READER"):
        os.environ.pop(name, None)
    print(f"# frametap {(ROOT / 'commit').read_text()} on this machine's GPU\n")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        supply_missing_libraries(Path(folder))
        gpus = real_gpus()
        point_loaders_at_hidden_drivers(gpus)
        for title, part in (
            ("Devices", lambda _: tests_reach_the_gpu(bool(gpus))),
            ("Check", run_check),
            ("Tests", run_tests),
            ("Benchmark", run_benchmark),
        ):
            print(f"\n## {title}\n")
            start = time.monotonic()
            results.append((title, part(is_quick), time.monotonic() - start))
    print("\n## Result\n")
    for title, has_passed, seconds in results:
        print(f"- {title}: {'passed' if has_passed else 'FAILED'}, in {seconds:.0f} s")
    if not gpus:
        print("\nNo real GPU was found, so this was a rehearsal.")
    sys.exit(0 if all(has_passed for _, has_passed, _ in results) else 1)


if __name__ == "__main__":
    main()
