"""Runs clang-tidy on the given sources, with the compile commands in build/.

Much of its time goes on the standard library's headers, so the sources of a library are checked together. Their
private names must therefore differ.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build/tidy"
# Earlier releases run every check on the system's headers too, and take three times as long.
TIDY = shutil.which("clang-tidy-22") or "clang-tidy"


def compile_commands() -> Iterator[tuple[Path, list[str]]]:
    """A source that CMake compiles in a batch has the command of that batch."""
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        file = Path(entry["file"])
        names = re.findall(r'#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
        # Clang knows neither GCC's parameters nor its precompiled headers.
        words = shlex.split(re.sub(r" (--param=\S+|-Winvalid-pch|-include \S+cmake_pch.hxx)", "", entry["command"]))
        yield from ((Path(name), words) for name in names)


def batch_key(source: Path, output: str) -> object:
    """The sources that the build compiles together are checked together, and so are the recorder's of one folder."""
    if "/Unity/" in output:
        return output
    return source.parent if ROOT / "src" in source.parents else source


def batches_of(sources: set[Path]) -> list[tuple[list[str], list[Path]]]:
    """Each has its compiler's arguments and its sources. Programs of their own stay alone."""
    groups: dict[tuple[object, ...], list[Path]] = {}
    for source, words in compile_commands():
        if source not in sources:
            continue
        sources.remove(source)
        output = words.index("-o")
        groups.setdefault((batch_key(source, words[output + 1]), *words[:output]), []).append(source)
    if sources:
        sys.exit(f"No target builds {', '.join(sorted(map(str, sources)))}.")
    return [([str(word) for word in key[1:]], files) for key, files in groups.items()]


def check(number: int, arguments: list[str], sources: list[Path]) -> bool:
    main = sources[0]
    options = []
    if len(sources) > 1:
        # The analyzer looks into included sources only if the main file has this name.
        main = WORK / sources[0].relative_to(ROOT).parts[0] / f"UnifiedSource{number}.cpp"
        main.write_text("".join(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources))
        # Each would mistake one file's declarations for another's. The compiler looks for shadows too.
        options = ["--checks=-readability-redundant-declaration", "--extra-arg=-Wno-shadow"]
    done = subprocess.run(
        [TIDY, "--quiet", *options, main, "--", *arguments[1:]], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    # With huge pages for its heap, clang-tidy takes a seventh less time on a virtual machine.
    os.environ["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"
    for folder in ("src", "tests"):
        (WORK / folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "tests/.clang-tidy", WORK / "tests")
    batches = sorted(batches_of({Path(name).resolve() for name in sys.argv[1:]}), key=lambda batch: -len(batch[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda number: check(number, *batches[number]), range(len(batches))))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
