"""The manual stays true to the program."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import (
    ALONE,
    BUILD,
    FRAMETAP,
    ROOT,
    app,
    client_python,
    counts,
    frametap,
    in_python,
    profile,
    report_names,
    run,
    scripted,
    with_tracy,
    write_program,
)
from isaac_checkout import make_isaac_checkout

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
REFERENCES = {"profile": "profile", "stats": "reports", "export": "export", "query": "sql", "report": "export"}
REFERENCES.update(compare="compare", bench="bench")
# These build, or change the system. scripts/test runs the first kind, and test_installed.py has the second's like.
NOT_RUN_HERE = re.compile(r"scripts/|benchmarks/run|sudo apt install")


def blocks(page, kind):
    return re.findall(rf"```(?:{kind})\n(.*?)```", PAGES[page].read_text(), flags=re.S)


def commands_of(page):
    lines = []
    for kind, block in re.findall(r"```(sh|console)\n(.*?)```", PAGES[page].read_text(), flags=re.S):
        lines += block.splitlines() if kind == "sh" else re.findall(r"^\$ (.*)", block, flags=re.M)
    return [line for line in lines if not NOT_RUN_HERE.match(line)]


def words_of(line):
    return " ".join(line.split())


def headings_shown(page):
    """The heading rows of the tables in the page's output. A run may have no slow frames, and then no such table."""
    rows = re.findall(r"^(.*)\n --", "".join(blocks(page, "console")), flags=re.M)
    return {words_of(row) for row in rows if "Cause" not in row}


def line_of(command):
    return shlex.join(map(str, command))


def set_up_for(page, script, request):
    """Makes what the page takes the reader to have. Returns the commands that go before its own."""
    for block in blocks(page, "python"):
        if name := re.match(r"# (\w+\.py)\n", block):
            Path(name[1]).write_text(block)
            write_program("bin/python3", f'exec {client_python()} "$@"')
    Path("frametap.toml").write_text("".join(blocks(page, "toml")[:1]))
    renderer = line_of(scripted("window repeat 100 [ push benchmark draw 500 pop sleep 1000 swap ]"))
    write_program("renderer", f"exec {renderer}")
    zoned = "import frametap, time\nwith frametap.zone('benchmark'): time.sleep(1)"
    write_program("app", f"exec {line_of(in_python(zoned))}")
    if page != "profile":
        for name in re.findall(r"\b(report\d|before/|after/)", script):
            Path(name).parent.joinpath(name if "/" in name else "").mkdir(exist_ok=True)
            profile(["./renderer"], "-o", name + "run" * ("/" in name))
    if "report1.sqlite" in script:
        shutil.copy(request.getfixturevalue("samples") / "nsys/egl_raytracer_2024.2/capture.sqlite", "report1.sqlite")
    if page == "guide-isaac-sim":
        make_isaac_checkout()
    if "dist/" in script:
        if not (BUILD / "dist").exists():
            pytest.skip("scripts/test has not made the packages")
        Path("build").symlink_to(BUILD)
        Path("dist").symlink_to(BUILD / "dist")
        write_program("bin/pip", f'exec {ROOT}/build/packager/bin/python -m pip "$@" --no-index --target packages')
    if page == "tracy":
        write_program("engine", f"exec {line_of(with_tracy('engine repeat 20 [ update 1000 frame ]'))}")
        write_program("run-tests.sh", f'echo Starting phase: benchmark; {with_tracy("kit")[0]} "$@"')
        return f"TRACY_PORT=8087 {line_of(with_tracy('engine repeat 3000 [ update 1000 frame ]'))} >/dev/null 2>&1 &\n"
    return ""


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_the_commands_on_a_page_run(page, x11, request):
    """Each page has a network of its own, so that it sees no other test's recording."""
    if run([*ALONE, "true"]).returncode != 0:
        pytest.skip("this user may not make a network namespace")
    script = "\n".join(commands_of(page)).replace("robot:8086", "localhost:8087")
    script = set_up_for(page, script, request) + script
    env = {**x11, "PATH": f"{Path.cwd()}/bin:{FRAMETAP.parent}:{os.environ['PATH']}", "TRACY_NO_INVARIANT_CHECK": "1"}
    result = run([*ALONE, "bash", "-exo", "pipefail", "-c", script], env=env)
    assert result.returncode == 0, result.stderr
    assert "no OpenGL calls" not in result.stderr or page in ("tracy", "nsys")
    if page == "tutorial":
        assert headings_shown(page) - {words_of(line) for line in result.stdout.splitlines()} == set()


def test_the_scripts_that_it_names_exist():
    named = {name for path in PAGES.values() for name in re.findall(r"(?<![\w/])scripts/[\w-]+", path.read_text())}
    assert (len(named) > 5, [name for name in named if not os.access(ROOT / name, os.X_OK)]) == (True, [])


def test_the_python_examples_run():
    profile(app("play draw 1"), "-o", "report1")
    printed = profile(in_python("\n".join(blocks("python", "python") + blocks("annotations", "python")))).stdout
    assert "glDrawArrays" in printed
    assert counts(name="zone_sum") == {"physics": 1, "plan": 1}


@pytest.mark.parametrize("command", REFERENCES)
def test_every_flag_in_the_help_is_in_the_manual(command):
    flags = set(re.findall(r"--[a-z-]+", frametap(command, "--help").stdout.partition("Examples")[0]))
    assert len(flags) > 5
    if command == "bench":
        flags -= set(re.findall(r"--[a-z-]+", frametap("profile", "--help").stdout)) - {"--help"}
    assert flags - set(re.findall(r"--[a-z-]+", PAGES[REFERENCES[command]].read_text())) == {"--help"}


def test_every_command_and_report_is_in_the_manual():
    commands = re.findall(r"^  (\w+)  ", frametap("--help").stdout, flags=re.M)
    assert re.findall(r"^\| \[`frametap (\w+)", PAGES["commands"].read_text(), flags=re.M) == commands
    pages = PAGES["reports"].read_text() + PAGES["nsys"].read_text()
    assert [name for name in report_names() if f"`{name}`" not in pages] == []


def test_the_readme_lists_the_tutorial_and_then_the_guides():
    listed = re.findall(r"\(docs/([\w-]+)\.md", PAGES["README"].read_text().partition("## Documentation")[2])
    assert listed[:4] == ["tutorial", "guide-egl", "guide-isaac-sim", "guide-engine-stats"]


def test_every_link_leads_somewhere_and_the_readme_leads_to_every_page():
    broken = []
    for path in PAGES.values():
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text()):
            target = path.parent / name if name else path
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.M) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((path.name, name, anchor))
    assert broken == []
    assert set(re.findall(r"\(docs/([\w-]+)\.md", PAGES["README"].read_text())) == set(PAGES) - {"README"}
