"""Live capture from Tracy's client, and a .tracy file to CSV. Tracy 0.13.1's own tools join in if they are on PATH."""

from __future__ import annotations

import os
import random
import shlex
import shutil
from pathlib import Path
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, check_calls, print_table, run, seconds_for, spread

ZONES = 20_000_000
LOOP = f"{shlex.quote(str(BUILD / 'benchmarks/tracy_loop'))} {ZONES}"
# A client broadcasts.
ALONE = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
NOW = "python3 -Sc 'import time; print(time.monotonic())'"
PEAK = ("time", "-o", "peak", "-f", "%M")

# The floor takes the client's bytes and drops them.
DISCARD = """
import socket, struct, subprocess, sys, time
app = subprocess.Popen(sys.argv[1], shell=True, stdout=subprocess.PIPE, text=True)
while (link := socket.socket()).connect_ex(("127.0.0.1", 8086)):
    time.sleep(0.01)
link.sendall(b"TracyPrf" + struct.pack("<I", 76))
link.settimeout(1)
try:
    while link.recv(1 << 20):
        last = time.monotonic()
except socket.timeout:
    link.close()
print(app.communicate()[0], last, 0)
"""


def capture_live(tool: str) -> tuple[float, float, float, float]:
    """The loop's seconds, those until all was received, and the megabytes of the app and of the receiver."""
    if tool == "floor":
        printed = run(*ALONE, "python3", "-c", DISCARD, LOOP)
    elif tool == "frametap":
        printed = run(*ALONE, *PROFILE, "sh", "-c", f"{LOOP}; {NOW}; awk '/VmHWM/ {{print $2}}' /proc/$PPID/status")
        check_calls("zone_sum", ".", ZONES)
    else:
        receiver = shlex.join([*PEAK, tool, "-f", "-o", "theirs.tracy"])
        printed = run(*ALONE, "sh", "-c", f"{receiver} >/dev/null & {LOOP}; {NOW}; wait; cat peak")
    began, seconds, app_kb, ended, receiver_kb = map(float, printed.split())
    return seconds, ended - began, app_kb / 1024, receiver_kb / 1024


def compare_receivers(rounds: int) -> None:
    tools = ["floor", "frametap", *filter(shutil.which, ["tracy-capture"])]
    samples: dict[str, list[tuple[float, float, float, float]]] = {tool: [] for tool in tools}
    for _ in range(rounds):
        for tool in random.sample(tools, len(tools)):
            samples[tool].append(capture_live(tool))
    rows = [["Receiver", "The loop (s)", "All received (s)", "Times the floor (range)", "App (MB)", "Receiver (MB)"]]
    for tool in tools:
        loop, received, app, receiver = map(median, zip(*samples[tool]))
        ratios = [own[1] / floor[1] for own, floor in zip(samples[tool], samples["floor"])]
        rows.append(
            [
                tool,
                f"{loop:.2f}",
                f"{received:.2f}",
                spread(ratios),
                f"{app:.0f}",
                f"{receiver:.0f}" if receiver else "",
            ]
        )
    print_table(f"Live capture of {ZONES:,} zones.", rows)


def compare_exporters(rounds: int) -> None:
    if not Path("theirs.tracy").exists():
        run(FRAMETAP, "export", "-t", "tracy", "-o", "theirs.tracy", CAPTURE)
    commands = {"frametap": [FRAMETAP, "export", "-t", "tracy-csv"]}
    commands["frametap, with `--self`"] = [*commands["frametap"], "--self"]
    commands.update({tool: [tool] for tool in filter(shutil.which, ["tracy-csvexport"])})
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            seconds = seconds_for(*PEAK, *commands[name], "theirs.tracy")
            samples[name].append((seconds, int(Path("peak").read_text()) / 1024))
    rows = [["Tool", "Million zones a second", "Times frametap's time (range)", "MB"]]
    for name, own in samples.items():
        seconds, megabytes = map(median, zip(*own))
        ratios = [its[0] / ours[0] for its, ours in zip(own, samples["frametap"])]
        rows.append([name, f"{ZONES / seconds / 1e6:.0f}", spread(ratios), f"{megabytes:.0f}"])
    print_table("The same zones, from a .tracy file to CSV.", rows)


def measure_tracy(rounds: int) -> None:
    os.environ.update(TRACY_NO_INVARIANT_CHECK="1", TRACY_NO_SYS_TRACE="1")
    compare_receivers(rounds)
    compare_exporters(rounds)
