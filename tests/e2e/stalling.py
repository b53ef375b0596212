"""What the tests of stacks share: the program that stalls on request, and what is said of its frames."""

from harness import APPS, CAPTURE, ROOT, profile, query, report

SOURCE = ROOT / "tests/apps/stacks/stalls.cpp"


def line_of(comment):
    """The line that has this comment, as Location gives it."""
    [number] = [n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(f"// {comment}")]
    return f"stalls.cpp:{number}"


def stall(*kinds, ms=40, flags=(), program=APPS / "stalls", wrapper=(), **env):
    """Profiles one stall of each kind, and returns their rows of frame_slow."""
    command = [*wrapper, program, 10 * len(kinds) + 5, ms, *kinds]
    profile(command, *flags, env={"PLUGINS": str(APPS), **env})
    return stalled_frames(len(kinds))


def stalled_frames(count, *flags, path=CAPTURE):
    rows = {row["Frame"]: row for row in report("frame_slow", *flags, path=path)}
    return [rows[10 * number] for number in range(1, count + 1)]


def is_preempted(row):
    """Then the machine is at fault, and no function is blamed."""
    return row["Cause"] == "preempted"


def stacks_in(frame):
    """The CPU time of each of a frame's stacks, the heaviest first."""
    sql = f"select stack, sum(weight_ns) from samples where kind = 'cpu' and frame = {frame} group by 1 order by 2 desc"
    return dict(query(sql))
