"""A stand-in for a built checkout of a release of Isaac Sim, with the example's frametap.toml."""

import shutil
from pathlib import Path

from harness import APPS, ROOT, with_tracy, write_program

RELEASE = Path("_build/linux-x86_64/release")
VERSIONS = ("5.0.0", "5.1.0", "6.0.0", "6.0.1")


def make_isaac_checkout(version=VERSIONS[-1]):
    kit = with_tracy("kit")[0]
    shutil.copy(ROOT / "examples/isaac-sim/frametap.toml", ".")
    scripts = Path("source/standalone_examples/benchmarks")
    scripts.mkdir(parents=True)
    for name in ("camera", "sdg", "robots_evobot", "core_world"):
        shutil.copy(ROOT / "tests/apps/isaac_benchmarks.py", scripts / f"benchmark_{name}.py")
    (RELEASE / "kit").mkdir(parents=True)
    shutil.copy(APPS / "tucked/libtucked_away.so", RELEASE / "kit/libcarb.so")
    # Only 6.0.1 keeps the caller's preload. No release uses exec, and each turns any failure into status 1.
    callers = "${LD_PRELOAD:+:$LD_PRELOAD}" if version == "6.0.1" else ""
    write_program(
        RELEASE / "python.sh",
        f"export ISAAC_RELEASE={version} KIT_PROFILER={kit.parent}/libkit_profiler.so\n"
        f'export LD_PRELOAD="{RELEASE.resolve()}/kit/libcarb.so{callers}"\n'
        '/usr/bin/python3 "$@" || { echo "Python has failed"; exit 1; }',
    )
    write_program(RELEASE / "tests/tests-isaacsim.sensors.rtx.sh", f'echo ">>> running process"; {kit} "$@"')
