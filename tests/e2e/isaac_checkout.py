"""A stand-in for a built checkout of Isaac Sim, with the example's frametap.toml."""

import shutil
from pathlib import Path

from harness import ROOT, with_tracy, write_program

RELEASE = Path("_build/linux-x86_64/release")


def make_isaac_checkout():
    kit = with_tracy("kit")[0]
    shutil.copy(ROOT / "examples/isaac-sim/frametap.toml", ".")
    Path("source/standalone_examples/benchmarks").mkdir(parents=True)
    shutil.copy(ROOT / "tests/apps/isaac_outputs.py", "source/standalone_examples/benchmarks/benchmark_camera.py")
    write_program(RELEASE / "python.sh", f'KIT_PROFILER={kit.parent}/libkit_profiler.so /usr/bin/python3 "$@"')
    write_program(RELEASE / "tests/tests-isaacsim.sensors.rtx.sh", f'echo ">>> running process"; {kit} "$@"')
