"""The C library functions that `--trace osrt` records.

Each takes at most six integer or pointer arguments, so one wrapper serves them all.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

# In glibc 2.31 and later, with one behaviour under all their symbol versions.
PLAIN = {
    "files": """open open64 openat openat64 creat creat64 close write pread pread64 pwrite pwrite64
        readv writev preadv preadv64 pwritev pwritev64 sendfile sendfile64 splice fsync fdatasync sync
        ftruncate ftruncate64 fallocate fallocate64 posix_fallocate posix_fallocate64 fcntl fcntl64 flock lockf lockf64
        dup dup2 dup3 pipe pipe2 access statx mkdir rename unlink opendir memfd_create
        fopen fopen64 fclose fread fwrite fgets fflush getline getdelim""",
    "sockets": """socket socketpair bind accept accept4 connect shutdown getaddrinfo
        send sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg""",
    "devices": "poll ppoll select pselect epoll_wait epoll_pwait",
    "sleeps": "sleep usleep nanosleep clock_nanosleep sched_yield pause sigwait sigtimedwait sigsuspend",
    "locks": """pthread_mutex_timedlock pthread_mutex_clocklock pthread_cond_clockwait pthread_barrier_wait
        pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock
        sem_wait sem_timedwait sem_clockwait pthread_join mtx_lock cnd_wait cnd_timedwait""",
    "mappings": "mmap mmap64 munmap mremap mprotect msync madvise",
    "children": "wait waitpid waitid wait3 wait4",
}

# What the C library's headers turn a call into. It is recorded under the name in the app's source.
RENAMED = {
    "__getdelim": "getdelim",
    **{f"__{name}_2": name for name in ("open", "open64", "openat", "openat64")},
    **{f"__{name}_chk": name for name in ("pread", "pread64", "fread", "fgets", "recv", "recvfrom", "poll", "ppoll")},
}

STAT = ("stat", "stat64", "fstat", "fstat64", "lstat", "lstat64", "fstatat", "fstatat64")

# What a call waits for or works on, as OsUse in src/recorder/os/uses.h has it, and the place of that argument.
USES = [
    ("pread(64)?|recv(from)?", "read", 0),
    ("p?write(64)?|send(to)?", "write", 0),
    ("p?readv(64)?|recvm?msg", "receive", 0),
    ("p?writev(64)?|sendm?msg", "send", 0),
    ("fsync|fdatasync|(ftruncate|(posix_)?fallocate|sendfile)(64)?|flock|accept4?|connect", "descriptor", 0),
    ("fread", "read_items", 3),
    ("fwrite", "write_items", 3),
    ("fgets|getline", "read_line", 2),
    ("getdelim", "read_line", 3),
    ("fflush", "flush", 0),
    ("close", "close", 0),
    ("dup[23]", "close", 1),
    ("fclose", "close_stream", 0),
    ("(f?open|creat|l?stat)(64)?|access|mkdir|rename|unlink|opendir", "path", 0),
    ("(openat|fstatat)(64)?|statx", "path", 1),
    ("socketpair", "socket_pair", 3),
    ("p?poll", "poll", 0),
    ("p?select", "select", 0),
    ("epoll_p?wait2?", "epoll", 0),
    (".*sleep", "sleep", 0),
    ("pause|sig.*|waitid", "block", 0),
    ("pthread_mutex_.*|mtx_lock", "mutex", 0),
    ("pthread_rwlock_.*", "rwlock", 0),
    ("pthread_cond_.*|cnd_.*", "condition", 0),
    ("sem_.*", "semaphore", 0),
    ("pthread_barrier_wait", "barrier", 0),
    ("pthread_join", "join", 0),
    ("wait(pid|3|4)?", "child", 0),
]

# They may unblock or take a pending signal.
SIGNAL_WAITS = ("ppoll", "pselect", "epoll_pwait", "epoll_pwait2", "sigsuspend", "sigwait", "sigtimedwait")

# Their wrappers are in src/recorder: os/locks.cpp, display/page_flips.cpp, annotations/tracy.cpp and
# loader/shell_commands.cpp.
WRITTEN_BY_HAND = ("pthread_mutex_lock", "futex", "ioctl", "read", "listen", "recv", "system")


@dataclass(frozen=True)
class Export:
    symbol: str
    name: str
    version: str = ""  # Empty: serves a reference to any version.
    default: bool = False  # Whether dlsym finds this version.

    @property
    def use(self) -> tuple[str, int]:
        use, place = next(((use, place) for name, use, place in USES if re.fullmatch(name, self.name)), ("none", 0))
        # The checking variants take the buffer's size as well, before the stream.
        return use, place + 1 if self.symbol in ("__fread_chk", "__fgets_chk") else place


def exports(machine: str) -> list[Export]:
    result = [Export(name, name) for names in PLAIN.values() for name in names.split()]
    result += [Export(symbol, name) for symbol, name in RENAMED.items()]
    # Not the default version, so that dlsym on an older glibc still finds nothing.
    result += [Export(name, name, "GLIBC_2.33") for name in STAT]
    result.append(Export("epoll_pwait2", "epoll_pwait2", "GLIBC_2.35"))
    for name in ("pthread_cond_wait", "pthread_cond_timedwait"):
        if machine == "x86_64":
            # The two versions lay a condition variable out differently.
            result += [Export(name, name, "GLIBC_2.2.5"), Export(name, name, "GLIBC_2.3.2", default=True)]
        else:
            result.append(Export(name, name))
    return result


def names(machine: str) -> list[str]:
    return sorted({export.name for export in exports(machine)}.union(WRITTEN_BY_HAND))
