"""Hatchling's hook for the wheel: builds the program, and adds it with the recorder and its libraries.

They go into the prefix that the wheel is installed in. The command is thus the program itself: a launcher in Python
would change the signals and the locale that the profiled app inherits.
"""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))
from libraries import OF_THE_SYSTEM, copy_with_notices, libraries_of


class AddProgram(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if subprocess.run([root / "scripts/build", "--no-install"], check=False).returncode != 0:
            sys.exit("frametap could not be built. The lines above say why.")
        prefix = root / "build/wheel"
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run(["cmake", "--install", root / "build", "--strip", "--prefix", prefix], check=True)

        (prefix / "libexec").mkdir()
        (prefix / "lib/frametap").rename(prefix / "libexec/frametap")
        shutil.rmtree(prefix / "lib")
        needed = [path for path in libraries_of(prefix / "bin/frametap") if not OF_THE_SYSTEM.match(path.name)]
        copy_with_notices(needed, prefix / "libexec/frametap/libraries")

        build_data["shared_data"].update({str(part): part.name for part in prefix.iterdir()})
        build_data.update(pure_python=False, tag=f"py3-none-linux_{platform.machine()}")
