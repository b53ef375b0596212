"""Each kind of package, installed outside the checkout, profiles a real program."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, ROOT, frametap, needs_root, run, write_program

pytestmark = pytest.mark.skipif("FRAMETAP_BUILD" in os.environ, reason="packages are made of the release build")

ODD_NAME = "Études de l'été"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
IN_PYTHON = "import frametap; print(frametap.__file__, len(frametap.open('gl.ftap').report('frame_trace')))"


@pytest.fixture(autouse=True)
def _away_from_the_checkout(_clean_place, monkeypatch):
    for name in ("PYTHONPATH", "FRAMETAP_PROGRAM"):
        monkeypatch.delenv(name)


def succeed(command, **options):
    result = run(command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def package(kind):
    """scripts/test makes them, since a build must not run beside the tests."""
    found = sorted((BUILD / "dist").glob({"deb": "*.deb", "wheel": "*.whl", "portable": "*.tar.gz"}[kind]))
    if not found:
        pytest.skip("scripts/test has not made the packages")
    return found[-1]


def check_checking(command, **options):
    rows = json.loads(succeed([*command, "check", "--only", "calls", "-f", "json"], **options))
    assert [row["Result"] for row in rows if row["Check"] == "Calls"] == ["ok", "ok"]


def check_a_night(program, **options):
    """From a flight recording to SQL, Parquet and the page. It needs vk.ftap."""
    flight = ["--keep-last", "60", "--save-on", "exit", "--tag", "robot=r7", "-t", "+opencl,mpi", "-o", "night"]
    succeed([program, "profile", *flight, "vkcube", "--c", "7"], **options)
    files = ["night-1.ftap", "vk.ftap"]
    sql = "select count(*) from frames join tags using (capture) where value = 'r7'"
    assert succeed([program, "query", "-f", "csv:nohdr", *files, sql], **options) == "7\n"
    succeed([program, "export", "-t", "parquet", "-o", "fleet", *files], **options)
    succeed([program, "report", files[0]], **options)
    folder = Path(options.get("cwd", "."))
    assert len(list(folder.glob("fleet/frames/????????????????.parquet"))) == 2
    assert 'id="timeline"' in (folder / "night-1.html").read_text()


def check_profiling(program, **options):
    """Leaves gl.ftap, with 20 frames."""
    for name, command, report, call in (
        ("gl", ["glmark2-es2", "-s", "64x64", "-b", "build:nframes=20"], "opengl_api_sum", "eglSwapBuffers"),
        ("vk", ["vkcube", "--c", "20"], "vulkan_api_sum", "vkQueuePresentKHR"),
    ):
        succeed([program, "profile", "-o", name, *command], **options)
        rows = json.loads(succeed([program, "stats", "-r", report, "-f", "json", f"{name}.ftap"], **options))
        assert {row["Name"]: row["Num Calls"] for row in rows}[call] == 20
    check_checking([program], **options)
    check_a_night(program, **options)
    assert succeed([program, "--version"], **options) == frametap("--version").stdout


def test_an_installed_prefix_can_be_moved(x11):
    succeed(["cmake", "--install", BUILD, "--prefix", "first"])
    prefix = Path("first").rename(ODD_NAME).resolve()
    Path("link").symlink_to(prefix / "bin/frametap")
    check_profiling("./link", env=x11)
    packages = prefix / "lib/python3/dist-packages"
    printed = succeed(["/usr/bin/python3", "-c", IN_PYTHON], env={"PYTHONPATH": str(packages)})
    assert printed == f"{packages}/frametap/__init__.py 20\n"
    version = succeed(
        ["/usr/bin/python3", "-c", "import frametap; print('frametap', frametap.__version__)"], cwd=packages
    )
    assert version == frametap("--version").stdout
    Path("zone.c").write_text("#include <frametap/frametap.h>\nint main(void) { frametap_frame_mark(); }\n")
    succeed(["cc", "-I", prefix / "include", "zone.c"])
    pages = list(prefix.glob("share/doc/frametap/**/*.md"))
    links = [page.parent / name for page in pages for name in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())]
    assert (len(links) > 100, [link for link in links if not link.exists()]) == (True, [])


@needs_root
def test_an_ordinary_user_with_a_read_only_home_can_use_every_command(x11):
    with tempfile.TemporaryDirectory() as folder:
        prefix, home, work = (Path(folder, name + ODD_NAME) for name in ("prefix ", "home ", "work "))
        succeed(["cmake", "--install", BUILD, "--prefix", prefix])
        home.mkdir(0o555)
        work.mkdir()
        os.chmod(folder, 0o755)
        os.chown(work, NOBODY["user"], NOBODY["group"])
        options = {"env": {**x11, "HOME": str(home), "LC_ALL": "C"}, "cwd": work, **NOBODY}
        program = prefix / "bin/frametap"
        check_profiling(program, **options)
        (work / "frametap.toml").write_text('[benchmarks."scène"]\ncommand = "vkcube"\nnum_frames = 10\n')
        for line in ("bench scène --csv --tracy", "bench scène", "history scène", "compare scène@1 scène@2", "info"):
            assert succeed([program, *line.split()], **options)
        for line in ("report gl.ftap", "export -t sqlite gl.ftap", "export -t perfetto gl.ftap"):
            succeed([program, *line.split()], **options)
        sql = "select count(*) from frames"
        assert succeed([program, "query", "-f", "csv:nohdr", "gl.sqlite", sql], **options) == "20\n"
        assert (list(home.iterdir()), (work / "gl.html").exists(), (work / "gl.pftrace").exists()) == ([], True, True)


@needs_root
def test_the_debian_package(x11):
    """It goes into an overlay of /usr and of dpkg's state, which only this test sees."""
    script = """
        mount -t tmpfs tmpfs layers
        for folder in /usr /var/lib/dpkg; do
          mkdir -p layers$folder/upper layers$folder/work
          mount -t overlay overlay -o lowerdir=$folder,upperdir=layers$folder/upper,workdir=layers$folder/work $folder
        done
        dpkg --no-triggers --log=/dev/null --path-include='/usr/share/*' --install "$1" >&2
        echo ready
        read -r
    """
    Path("layers").mkdir()
    command = ["unshare", "-m", "bash", "-ec", script, "bash", package("deb")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "ready\n"
        inside = ["nsenter", "-m", "-t", holder.pid, f"--wd={Path.cwd()}"]
        write_program("installed", f'exec nsenter -m -t {holder.pid} --wd=. /usr/bin/frametap "$@"')
        check_profiling("./installed", env=x11)
        printed = succeed([*inside, "/usr/bin/python3", "-c", IN_PYTHON])
        assert printed == "/usr/lib/python3/dist-packages/frametap/__init__.py 20\n"
        succeed([*inside, "zsh", "-fc", "autoload +X _frametap"])
        assert succeed([*inside, "man", "-w", "frametap"]) == "/usr/share/man/man1/frametap.1.gz\n"
    needs = succeed(["dpkg-deb", "--field", package("deb"), "Depends"])
    assert ("libzstd" in needs, re.findall(r"lib(?:e?gl|x11|xcb|vulkan|wayland)", needs)) == (True, [])


def test_the_wheel(x11):
    succeed(["/usr/bin/python3", "-m", "venv", "--without-pip", ODD_NAME])
    prefix = Path(ODD_NAME).resolve()
    pip = [ROOT / "build/packager/bin/python", "-m", "pip"]
    succeed([*pip, "--python", prefix / "bin/python", "install", "--no-index", package("wheel")])
    check_profiling(prefix / "bin/frametap", env=x11)
    assert re.fullmatch(rf"{prefix}/lib/.* 20\n", succeed([prefix / "bin/python", "-c", IN_PYTHON]))
    from_the_system = re.findall(r"(\S+)\.so\S* => /(?:usr/)?lib", succeed(["ldd", prefix / "bin/frametap"]))
    assert set(from_the_system) <= {"libc", "libm", "libstdc++", "libgcc_s", "libz"}

    # As Omniverse installs packages.
    succeed([*pip, "install", "--no-index", "--target", "target", package("wheel")])
    succeed(["target/bin/frametap", "profile", "true"])
    assert succeed(["/usr/bin/python3", "-c", IN_PYTHON], env={"PYTHONPATH": "target"}).endswith(" 20\n")


def test_the_portable_archive(x11):
    shutil.unpack_archive(package("portable"), ODD_NAME)
    Path("link").symlink_to(next(Path(ODD_NAME).glob("*/bin/frametap")))
    check_profiling("./link", env=x11)
    assert "llvmpipe" in succeed(["./link", "info"])
    # As the launcher starts it on a system whose C library is too old.
    runtime = next(Path(ODD_NAME).resolve().glob("*/runtime"))
    check_checking([runtime / "frametap", "--library-path", runtime, runtime / "program"])
    Path("libmine.so").symlink_to(next(Path("/usr/lib").glob("*/libvulkan_lvp.so")))
    driver = {"library_path": "libmine.so", "api_version": "1.3.0"}
    Path("mine.json").write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    env = {"VK_ICD_FILENAMES": f"{Path.cwd()}/mine.json", "LD_LIBRARY_PATH": str(Path.cwd())}
    assert re.search(r"GPU time, Vulkan +yes", succeed(["./link", "info"], env=env))
    maps = succeed(["./link", "profile", "sh", "-c", "cat /proc/$PPID/maps"])
    libraries = set(re.findall(r" (/.*\.so.*)", maps))
    assert ([path for path in libraries if "/runtime/" not in path], len(libraries) > 5) == ([], True)


def test_the_man_page_has_every_command_and_flag():
    result = run(["man", "--warnings=w", "-l", BUILD / "packaging/frametap.1.gz"], env={"MANWIDTH": "200"})
    assert (result.returncode, result.stderr) == (0, "")
    commands = re.findall(r"^  (\w+)  ", frametap("--help").stdout, flags=re.M)
    parts = dict(zip(commands, re.split(r"\n   frametap ", result.stdout)[1:]))
    assert len(parts) == 13
    for command, part in parts.items():
        text = frametap(command, "--help").stdout.partition("Print this help.")[2]
        assert [word for word in text.replace(",-", ", -").split() if word not in part] == []
    variables = re.findall(r"FRAMETAP_\w+", (ROOT / "docs/commands.md").read_text())
    assert set(re.findall(r"FRAMETAP_\w+", result.stdout)) == set(variables)
