"""Copies the libraries that the program needs, for packages that cannot ask the system to have them."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path

# Every system has them, and the drivers that `frametap info` loads need that system's own.
OF_THE_SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|z))\.so")


def libraries_of(program: Path) -> list[Path]:
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    return [Path(path) for path in re.findall(r"(?:=> |^\s+)(/.*) \(0x", listing, flags=re.M)]


def copy_with_notices(libraries: list[Path], folder: Path) -> None:
    """A notice is the copyright file of the package that a library is from, where dpkg knows that."""
    (folder / "notices").mkdir(parents=True, exist_ok=True)
    for library in libraries:
        shutil.copy(library, folder)
        if not shutil.which("dpkg-query"):
            continue
        owner = subprocess.run(
            ["dpkg-query", "--search", f"*-linux-gnu/{library.name}"], capture_output=True, text=True, check=False
        )
        package = owner.stdout.partition(":")[0]
        if Path(f"/usr/share/doc/{package}/copyright").is_file():
            shutil.copy(f"/usr/share/doc/{package}/copyright", folder / "notices" / package)
