"""A short, seeded run of each fuzz target, which scripts/test-sanitized builds. scripts/fuzz makes the long ones."""

from pathlib import Path

import pytest

import seeds
from harness import ROOT, run

RUNS = {
    "elf_file": 1000,
    "ftap_file": 1500,
    "nsys_file": 300,
    "settings": 5000,
    "shared_memory": 1000,
    "text_file": 3000,
    "tracy_file": 600,
    "tracy_stream": 5000,
}
OWN_SEEDS = ("elf_file", "ftap_file", "settings", "shared_memory")


@pytest.mark.parametrize("target", sorted({path.stem for path in ROOT.glob("tests/fuzz/*.cpp")} - {"mutate"}))
def test_damaged_input_crashes_no_parser(target, request):
    getattr(seeds, target)(None if target in OWN_SEEDS else request.getfixturevalue("samples"))
    result = run([ROOT / f"build-asan/tests/fuzz_{target}", f"-runs={RUNS[target]}", *sorted(Path().iterdir())])
    assert (result.returncode, result.stdout) == (0, f"Done {RUNS[target]} runs\n"), result.stderr[-2000:]
