"""Makes an archive that runs on systems too old to build frametap: the program with its own C library.

portable.py BUILD_FOLDER OUTPUT_FOLDER
"""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from libraries import OF_THE_SYSTEM, copy_with_notices, libraries_of

# The copy of the dynamic linker is the process that runs, so it has the program's name and sits as deep in the prefix.
# But `info` and `check` load the system's drivers, which on a newer system need its own C library. So they use that
# wherever the program can.
LAUNCHER = """#!/bin/sh
runtime=$(dirname "$(readlink -f "$0")")/../runtime
case ${1-} in
  info | check) "$runtime/program" --version >/dev/null 2>&1 && exec "$runtime/program" "$@" ;;
esac
exec "$runtime/frametap" --library-path "$runtime${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$runtime/program" "$@"
"""
# The system's drivers ask for these, and only those of the same release work with the C library.
PARTS_OF_GLIBC = ("libdl.so.2", "libpthread.so.0", "librt.so.1")


def make_prefix(build: Path, prefix: Path) -> None:
    subprocess.run(["cmake", "--install", build, "--strip", "--prefix", prefix], stdout=subprocess.DEVNULL, check=True)
    program, runtime = prefix / "bin/frametap", prefix / "runtime"
    needed = libraries_of(program)
    c_library = next(path for path in needed if path.name == "libc.so.6")
    copy_with_notices([*needed, *map(c_library.with_name, PARTS_OF_GLIBC)], runtime)
    next(runtime.glob("ld-linux*")).rename(runtime / "frametap")
    # The program's own search path, for when it runs on the system's C library.
    searched = prefix / "libexec/frametap/libraries"
    searched.mkdir(parents=True)
    for library in needed:
        if not OF_THE_SYSTEM.match(library.name):
            (searched / library.name).symlink_to(f"../../../runtime/{library.name}")
    program.rename(runtime / "program")
    program.write_text(LAUNCHER)
    program.chmod(0o755)


def main(build: str, output: str) -> None:
    version = subprocess.run([f"{build}/bin/frametap", "--version"], capture_output=True, text=True, check=True)
    name = "-".join([*version.stdout.split(), platform.machine()])
    with tempfile.TemporaryDirectory() as folder:
        make_prefix(Path(build), Path(folder, name))
        shutil.make_archive(f"{output}/{name}", "gztar", folder, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
