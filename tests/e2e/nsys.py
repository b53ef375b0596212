"""Makes exports as Nsight Systems' documentation describes them."""

import sqlite3
from contextlib import closing
from pathlib import Path

PATH = "report1.sqlite"


def global_id(pid=100, tid=0):
    return 1 << 48 | pid << 24 | tid


MAIN = global_id(100, 100)
OTHER = global_id(100, 101)


class Export:
    """Text in a column that ends in Id or Name goes to StringIds."""

    def __init__(self):
        self.tables = {}
        self.strings = {}
        self.add("PROCESSES", globalPid=global_id(), pid=100, name="app")
        self.add("ThreadNames", nameId="main", priority=20, globalTid=MAIN)

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def add(self, table, **row):
        is_reference = lambda key: key.endswith(("Id", "Name", "File", "Instruction")) and key != "friendlyName"  # noqa: E731
        row = {key: self.string(v) if isinstance(v, str) and is_reference(key) else v for key, v in row.items()}
        self.tables.setdefault(table, []).append(row)
        return self

    def span(self, table, start, end, **row):
        return self.add(table, **{"start": start, "end": end, "globalTid": MAIN, **row})

    def gl(self, name, start, end, **row):
        return self.span("OPENGL_API", start, end, nameId=name, eventClass=2, **row)

    def os(self, name, start, end, **row):
        return self.span("OSRT_API", start, end, **{"nameId": name, "eventClass": 27, **row})

    def nvtx(self, text, start, end, kind=59, **row):
        return self.span("NVTX_EVENTS", start, end, **{"text": text, "eventType": kind, "domainId": 0, **row})

    def launch(self, number, start, end, name="cudaLaunchKernel_v7000", **row):
        return self.span("CUPTI_ACTIVITY_KIND_RUNTIME", start, end, nameId=name, correlationId=number, **row)

    def work(self, kind, number, start, end, **row):
        row = {"globalPid": global_id(), "deviceId": 0, "contextId": 1, "streamId": 7, **row}
        return self.add(f"CUPTI_ACTIVITY_KIND_{kind}", start=start, end=end, correlationId=number, **row)

    def kernel(self, name, number, start, end, **row):
        sizes = {"gridX": 8, "gridY": 1, "gridZ": 1, "blockX": 128, "blockY": 2, "blockZ": 1}
        names = {"demangledName": f"void {name}(int)", "shortName": name, "mangledName": f"_Z{name}i"}
        return self.work("KERNEL", number, start, end, **{**sizes, **names, **row})

    def switch(self, time, is_in, thread=MAIN, **row):
        return self.add("SCHED_EVENTS", start=time, isSchedIn=is_in, globalTid=thread, **row)

    def chain(self, table, number, frames):
        """A frame is a symbol in /app/game, or a row. The innermost is first."""
        for depth, frame in enumerate(frames):
            row = {"module": "/app/game", **({"symbol": frame} if isinstance(frame, str) else frame)}
            row |= {key: self.string(row[key]) for key in ("symbol", "module") if isinstance(row[key], str)}
            self.add(table, **{"id": number, "stackDepth": depth, **row})
        return self

    def sample(self, time, *frames, thread=MAIN, cycles=1):
        number = len(self.tables.get("COMPOSITE_EVENTS", [])) + 1
        self.add("COMPOSITE_EVENTS", id=number, start=time, globalTid=thread, cpuCycles=cycles)
        return self.chain("SAMPLING_CALLCHAINS", number, frames)

    def write(self, path=PATH):
        Path(path).unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE StringIds(id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL)")
            database.executemany("INSERT INTO StringIds VALUES(?, ?)", [(i, s) for s, i in self.strings.items()])
            for table, rows in self.tables.items():
                columns = list(dict.fromkeys(key for row in rows for key in row))
                database.execute(f"CREATE TABLE {table}({', '.join(f'[{name}]' for name in columns)})")
                values = [[row.get(name) for name in columns] for row in rows]
                database.executemany(f"INSERT INTO {table} VALUES({', '.join('?' * len(columns))})", values)
        return path


def ask(path, sql, *values):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
        return database.execute(sql, values).fetchall()


def change(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
