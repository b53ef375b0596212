"""The MPI functions that `--trace mpi` records, with their arguments in the order of the standard.

An argument that the recorder does not look at is a dash. Functions that only ask for a number, such as MPI_Comm_rank
and MPI_Wtime, are left out. The forms for large counts, which end in _c, are only timed.
"""

from __future__ import annotations

from collections.abc import Iterator

MESSAGE = "- count type peer tag comm"
BLOCKS = "- count type - other_count other_type"

POINT_TO_POINT = {
    "Send Bsend Ssend Rsend": ("message", MESSAGE),
    "Isend Ibsend Issend Irsend Irecv Send_init Bsend_init Ssend_init Rsend_init Recv_init": (
        "message",
        MESSAGE + " -",
    ),
    "Recv": ("message", MESSAGE + " subject"),
    "Sendrecv": ("message", "- count type peer tag - - - - - comm -"),
    "Sendrecv_replace": ("message", "- count type peer tag - - comm -"),
    "Probe Iprobe Mprobe Improbe Mrecv Imrecv": ("none", ""),
}
# Each has a second form, which starts with I and takes a request as well.
COLLECTIVES = {
    "Bcast": ("broadcast", "- count type peer comm"),
    "Reduce": ("reduce", "- - count type - peer comm"),
    "Gather": ("gather", BLOCKS + " peer comm"),
    "Scatter": ("scatter", BLOCKS + " peer comm"),
    "Allreduce Scan Exscan Reduce_scatter_block": ("exchange", "- - count type - comm"),
    "Allgather Alltoall Neighbor_allgather Neighbor_alltoall": ("exchange", "- - - - count type comm"),
    """Barrier Gatherv Scatterv Allgatherv Alltoallv Alltoallw Reduce_scatter Neighbor_allgatherv Neighbor_alltoallv
    Neighbor_alltoallw""": ("none", ""),
}
WAITS = "Start Startall Wait Waitall Waitany Waitsome Test Testall Testany Testsome"
OTHERS = """Init Init_thread Finalize Pack Unpack Comm_create Comm_dup Comm_free Comm_split Comm_split_type Cart_create
    Put Get Accumulate Get_accumulate Fetch_and_op Compare_and_swap Rput Rget Win_allocate Win_create Win_free Win_fence
    Win_lock Win_unlock Win_lock_all Win_unlock_all Win_flush Win_flush_all Win_post Win_start Win_complete Win_wait
    File_open File_close File_sync File_read File_read_all File_read_at File_read_at_all File_write File_write_all
    File_write_at File_write_at_all"""


def places_in(arguments: str) -> dict[str, int]:
    """Fortran has the error code after the last argument."""
    words = arguments.split()
    return {word: at for at, word in enumerate([*words, "error"]) if word != "-"} if words else {}


def functions() -> Iterator[tuple[str, str, str, dict[str, int]]]:
    """Each one's name, use, source and places. The sources are those that nsys prints."""
    for names, (use, arguments) in POINT_TO_POINT.items():
        for name in names.split():
            yield f"MPI_{name}", use, "MPI_P2P_EVENTS", places_in(arguments)
            if "robe" not in name:
                yield f"MPI_{name}_c", "none", "MPI_P2P_EVENTS", {}
    for names, (use, arguments) in COLLECTIVES.items():
        for name in names.split():
            yield f"MPI_{name}", use, "MPI_COLLECTIVES_EVENTS", places_in(arguments)
            yield f"MPI_I{name.lower()}", use, "MPI_COLLECTIVES_EVENTS", places_in(arguments and arguments + " -")
            for form in (name, f"I{name.lower()}") if name != "Barrier" else ():
                yield f"MPI_{form}_c", "none", "MPI_COLLECTIVES_EVENTS", {}
    for source, names in (("MPI_START_WAIT_EVENTS", WAITS), ("MPI_OTHER_EVENTS", OTHERS)):
        for name in names.split():
            yield f"MPI_{name}", "none", source, {}
