"""Reads and writes .ftap files from docs/file-format.md alone, so that reports can be given exact input."""

import io
import json
import struct
from pathlib import Path

import xxhash
import zstandard

MAGIC = b"\x89FTAP\r\n\x1a"
CATALOG, SPANS, PRESENTS, END, GPU_WORK, THREAD_STATES, SHOWINGS, SWAP_INTERVALS = range(1, 9)


def header(version=1):
    return MAGIC + struct.pack("<II", version, 0)


def block(kind, payload=b""):
    return struct.pack("<IIQ", kind, len(payload), xxhash.xxh3_64_intdigest(payload, seed=kind)) + payload


def catalog(**parts):
    return block(CATALOG, json.dumps(parts).encode())


def pack_rows(owner, rows):
    """Rows are (name, start, duration, inside), where inside may be None."""
    earliest = end = min(start for _, start, _, _ in rows)
    gaps = []
    for _, start, duration, _ in rows:
        gaps.append(2 * (start - end) if start >= end else 2 * (end - start) - 1)
        end = start + duration
    columns = [[r[0] for r in rows], gaps, [r[2] for r in rows], [0 if r[3] is None else r[3] + 1 for r in rows]]
    widths = [(max(column).bit_length() + 7) // 8 for column in columns]
    planes = bytes(v >> 8 * plane & 255 for c, width in zip(columns, widths) for plane in range(width) for v in c)
    return struct.pack("<IIq4B", owner, len(rows), earliest, *widths) + zstandard.compress(planes)


def unpack_rows(payload):
    owner, count, end, *widths = struct.unpack_from("<IIq4B", payload)
    planes = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(payload[20:]), read_across_frames=True).readall()
    columns = []
    for width in widths:
        columns.append([int.from_bytes(planes[row : width * count : count], "little") for row in range(count)])
        planes = planes[width * count :]
    rows = []
    for name, gap, duration, inside in zip(*columns):
        start = end + (gap >> 1 ^ -(gap & 1))
        rows.append((name, start, duration, inside - 1 if inside else None))
        end = start + duration
    return owner, rows


def pack_table(rows):
    widths, planes = [], b""
    for column in zip(*rows):
        steps = [2 * (b - a) if b >= a else 2 * (a - b) - 1 for a, b in zip((0, *column), column)]
        widths.append((max(steps).bit_length() + 7) // 8)
        planes += bytes(step >> 8 * plane & 255 for plane in range(widths[-1]) for step in steps)
    return struct.pack("<II", len(widths), len(rows)) + bytes(widths) + zstandard.compress(planes)


def blocks(data):
    """Yields (offset, type, payload)."""
    assert data.startswith(header())
    offset = len(header())
    while offset < len(data):
        kind, length, _ = struct.unpack_from("<IIQ", data, offset)
        payload = data[offset + 16 : offset + 16 + length]
        assert data[offset : offset + 16 + length] == block(kind, payload)
        yield offset, kind, payload
        offset += 16 + length


class Capture:
    """A made-up run."""

    def __init__(self, command=("made-up",)):
        self.command = command
        self.names = {}
        self.threads = []
        self.spans = {}
        self.presents = {}
        self.tables = {}
        self.facts = {}
        self.display = {}
        self.thread("main")

    def thread(self, name, pid=100, program="app"):
        """Later calls are made on this new thread."""
        number = len(self.threads)
        self.threads.append(
            {"id": number, "process": pid, "pid": pid, "tid": pid + number, "name": name, "program": program}
        )
        return self

    def name(self, text, category):
        traits = ["draw"] if "Draw" in text else []
        traits += ["blocking"] if text in ("eglSwapBuffers", "glFinish", "glReadPixels") else []
        traits += ["present"] if text == "eglSwapBuffers" else []
        entry = {"id": len(self.names), "text": text, "category": category, "traits": traits}
        return self.names.setdefault((text, category), entry)["id"]

    def call(self, name, start, duration, category="opengl", inside=None):
        row = (self.name(name, category), start, duration, inside and self.name(inside, "opengl"))
        self.spans.setdefault(len(self.threads) - 1, []).append(row)

    def swap(self, start, duration, stream=0):
        self.call("eglSwapBuffers", start, duration)
        self.presents.setdefault(stream, []).append((len(self.threads) - 1, start, duration, None))

    def add_row(self, kind, *values):
        self.tables.setdefault(kind, []).append(values)

    def gpu(self, issued, start, busy, name=None, idle=0, doubt=0):
        """A batch, or with a name a GPU range."""
        name_id = self.name(name, "opengl_gpu_range") + 1 if name else 0
        self.add_row(GPU_WORK, len(self.threads) - 1, name_id, issued, 1, start - issued, busy, idle, doubt)

    def state(self, start, running=0, runnable=0, blocked=0, inside=None):
        name_id = self.name(inside, "opengl") + 1 if inside else 0
        self.add_row(THREAD_STATES, len(self.threads) - 1, name_id, start, running, runnable, blocked)

    def write(self, path):
        run = {"command": self.command, "traced": ["opengl", "osrt"], "facts": self.facts, "environment": {}}
        data = header() + catalog(
            run={**run, "os_threshold": 1000},
            progress={"begin": 0, "end": 2 * 10**9, "overhead": 5 * 10**6, "lost_events": 0},
            names=list(self.names.values()),
            threads=self.threads,
            streams=[
                {"id": n, "name": f"app #{n + 1}", "first_frame": 1, **self.display} for n in sorted(self.presents)
            ],
        )
        for kind, owners in ((SPANS, self.spans), (PRESENTS, self.presents)):
            for owner, rows in owners.items():
                data += b"".join(block(kind, pack_rows(owner, rows[i : i + 500])) for i in range(0, len(rows), 500))
        for kind, rows in self.tables.items():
            data += b"".join(block(kind, pack_table(rows[i : i + 500])) for i in range(0, len(rows), 500))
        Path(path).write_bytes(data + block(END))
