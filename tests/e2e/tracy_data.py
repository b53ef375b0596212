"""What the tests of Tracy share: its containers, its CSV, and a stand-in for a client."""

import csv
import io
import json
import re
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import lz4.block
import zstandard

from harness import frametap

PROTOCOLS = {"0.9.1": 63, "0.10.0": 64, "0.11.1": 69, "0.12.2": 74, "0.13.1": 76, "0.14.0": 82}
# The name, the file, the line and the rest.
ROW = re.compile(r"(.*?),([\w./-]+\.(?:cpp|py)),(\d+),(.*)", re.S)


def blocks_in(data):
    while len(data) >= 4:
        (size,) = struct.unpack_from("<I", data)
        yield data[4 : 4 + size]
        data = data[4 + size :]


def unpack_file(path):
    """For a file with one zstd stream."""
    data = Path(path).read_bytes()
    stream = zstandard.ZstdDecompressor().decompressobj()
    return b"".join(map(stream.decompress, blocks_in(data[4 if data.startswith(b"tZst") else 6 :])))


def pack_file(content):
    packed = (lz4.block.compress(content[at : at + 65536], store_size=False) for at in range(0, len(content), 65536))
    return b"tlZ\x04" + b"".join(struct.pack("<I", len(block)) + block for block in packed)


def with_samples(scene, period, periodic, at_switches=()):
    """The content of a scene, with these samples in its main thread. Each is a time and the number of a call stack."""

    def stored(samples):
        times = [0, *(time for time, _ in samples)]
        rows = (struct.pack("<qI", time - last, stack)[:11] for last, (time, stack) in zip(times, samples))
        return struct.pack("<Q", len(samples)) + b"".join(rows)

    content = unpack_file(scene)
    main, second, _ = json.loads(scene.with_name("scene.truth.json").read_text())["threads"]
    # The period follows the process's id, and a thread's two lists come just before the next thread.
    content = content.replace(struct.pack("<Qq", main["id"], 0), struct.pack("<Qq", main["id"], period), 1)
    next_thread = struct.pack("<QQ", second["id"], second["zones"])
    assert content.count(bytes(16) + next_thread) == 1
    lists = stored(sorted(at_switches)) + stored(sorted([*periodic, *at_switches]))
    return content.replace(bytes(16) + next_thread, lists + next_thread)


def unpack_events(blocks):
    events = b""
    for block in blocks_in(blocks):
        events += lz4.block.decompress(block, uncompressed_size=256 << 10, dict=events[-65536:])
    return events


def export_csv(path, *flags):
    """The rows that frametap exports, after the heading, sorted."""
    result = frametap("export", "--type", "tracy-csv", "--sep", ",", *flags, path)
    assert result.returncode == 0, result.stderr
    return sorted(list(csv.reader(io.StringIO(result.stdout, newline="")))[1:])


def tracys_rows(path):
    """The same for a file of csvexport's, which quotes nothing. A line with no source file goes on from the last."""
    heading, *lines = path.read_text().splitlines()
    rows = []
    for line in filter(None, lines):
        if match := ROW.fullmatch(line):
            rows.append([*match.groups()[:3], *match[4].split(",", heading.count(",") - 3)])
        else:
            rows[-1][-1] += "\n" + line
    return sorted(rows)


@contextmanager
def replayed_client(protocol, reply):
    """Listens on loopback as a client does. Yields its address, and a list that gets the bytes of the questions."""
    questions = []

    def serve():
        with suppress(OSError):
            while True:
                with server.accept()[0] as connection:
                    if connection.recv(12, socket.MSG_WAITALL) != b"TracyPrf" + struct.pack("<I", protocol):
                        connection.sendall(b"\2")
                        continue
                    connection.sendall(reply)
                    connection.shutdown(socket.SHUT_WR)
                    while piece := connection.recv(65536):
                        questions.append(piece)
                    return

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield f"127.0.0.1:{server.getsockname()[1]}", questions
        thread.join(5)
