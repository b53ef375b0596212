"""Packs all that scripts/test-gpu needs into one archive, laid out as the checkout is.

bundle.py OUTPUT.tar.gz
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "packaging"))

from portable import make_prefix  # noqa: E402

from libraries import OF_THE_SYSTEM, copy_with_notices, libraries_of  # noqa: E402

MOST_BYTES = 50_000_000
SOURCES = ("pyproject.toml", "python/frametap/*.py", "benchmarks/*.py", "tests/*/*.py", "tests/gpu/tests.txt")
PROGRAMS = (
    "tests/apps/render_mesa",
    "tests/apps/render_vulkan",
    "tests/apps/pixels_GL",
    "tests/apps/pixels_OpenGL",
    "tests/apps/pixels_GLESv2",
    "tests/apps/libraries/cuda_events",
    "benchmarks/call_loop",
    "benchmarks/frame_loop",
    "benchmarks/libfloor.so",
)


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def fill(top):
    make_prefix(ROOT / "build", top / "build")
    for source in (path for pattern in SOURCES for path in ROOT.glob(pattern)):
        copy(source, top / source.relative_to(ROOT))
    for name in PROGRAMS:
        copy(ROOT / "build" / name, top / "build" / name)
    # tests/apps/gl_by_hand.py reads its constants from these.
    for name in ("GL/gl.h", "GL/glext.h", "EGL/egl.h"):
        copy(Path("/usr/include", name), top / "headers" / name)

    linked = {path for name in PROGRAMS for path in libraries_of(ROOT / "build" / name)}
    libraries = {path.name: path for path in linked if not OF_THE_SYSTEM.match(path.name)}
    # NVIDIA's Vulkan driver links it, even where there is no display.
    copy_with_notices([*libraries.values(), libraries["libX11.so.6"].with_name("libXext.so.6")], top / "fallback")

    (packages,) = ROOT.glob("build/gpu-tools/lib/*/site-packages")
    left_out = shutil.ignore_patterns("pip*", "setuptools*", "pkg_resources", "*distutils*", "__pycache__")
    shutil.copytree(packages, top / "pytest", ignore=left_out)
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    (top / "commit").write_text(commit.stdout.strip() or "unknown")


def main(output):
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(output, "w:gz", compresslevel=3) as archive:
        fill(Path(folder, "gpu-tests"))
        archive.add(Path(folder, "gpu-tests"), "gpu-tests")
    size = output.stat().st_size
    if size > MOST_BYTES:
        sys.exit(f"{output} has {size / 1e6:.1f} MB, which is over its limit of {MOST_BYTES / 1e6:.0f} MB.")
    print(f"Made {output}, of {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
