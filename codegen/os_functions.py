"""The C library functions that `--trace osrt` records.

Each takes at most six integer or pointer arguments, so one wrapper serves them all.
"""

from __future__ import annotations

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

TIMED_WAITS = ("pthread_cond_timedwait", "pthread_cond_clockwait", "cnd_timedwait")

# They may unblock or take a pending signal.
SIGNAL_WAITS = ("ppoll", "pselect", "epoll_pwait", "sigsuspend", "sigwait", "sigtimedwait")

# Their wrappers are in src/recorder: os/locks.cpp, display/page_flips.cpp, annotations/tracy.cpp and
# loader/shell_commands.cpp.
WRITTEN_BY_HAND = ("pthread_mutex_lock", "futex", "ioctl", "read", "listen", "recv", "system")


@dataclass(frozen=True)
class Export:
    symbol: str
    name: str
    version: str = ""  # Empty: serves a reference to any version.
    default: bool = False  # Whether dlsym finds this version.


def exports(machine: str) -> list[Export]:
    result = [Export(name, name) for names in PLAIN.values() for name in names.split()]
    result += [Export(symbol, name) for symbol, name in RENAMED.items()]
    # Not the default version, so that dlsym on an older glibc still finds nothing.
    result += [Export(name, name, "GLIBC_2.33") for name in STAT]
    for name in ("pthread_cond_wait", "pthread_cond_timedwait"):
        if machine == "x86_64":
            # The two versions lay a condition variable out differently.
            result += [Export(name, name, "GLIBC_2.2.5"), Export(name, name, "GLIBC_2.3.2", default=True)]
        else:
            result.append(Export(name, name))
    return result


def names(machine: str) -> list[str]:
    return sorted({export.name for export in exports(machine)}.union(WRITTEN_BY_HAND))
