"""Made-up exports of Nsight Systems, with answers worked out by hand."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import frametap, query, refused, report, report_names, summary, why_empty
from nsys import MAIN, OTHER, PATH, Export, change, global_id


def rows(name, *columns, flags=()):
    """Columns go by their heading without its unit."""
    table = [{key.split(" (")[0]: value for key, value in row.items()} for row in report(name, *flags, path=PATH)]
    return [tuple(row[column] for column in columns) for row in table]


def cuda_app():
    export = (
        Export()
        .add("TARGET_INFO_GPU", id=0, name="Slow", cuDevice=1)
        .add("TARGET_INFO_GPU", id=1, name="Fast", cuDevice=0)
    )
    export.nvtx("step", 0, 1000).nvtx("solve", 100, 400).nvtx("idle", 500, 600).nvtx("load", 50, 950, kind=60)
    export.nvtx("handed over", 0, 1000, kind=60, endGlobalTid=OTHER)
    export.launch(1, 110, 120).kernel("add", 1, 150, 250)
    export.launch(2, 200, 300).kernel("add", 2, 280, 290, gridX=16)
    export.launch(3, 700, 720, "cudaMemcpyAsync_v3020")
    export.work("MEMCPY", 3, 2000, 663_398, bytes=4_194_304, copyKind=1, srcKind=0, dstKind=2)
    export.launch(4, 1100, 1110, "cudaMemset_v3020").work("MEMSET", 4, 1200, 1300, bytes=1500, memKind=2)
    export.launch(5, 150, 160, globalTid=OTHER).kernel("mul", 5, 300, 700)
    # Another process uses the same number.
    return export.launch(1, 5, 6, "cuInit", globalTid=global_id(200, 200))


def test_cuda_summaries():
    cuda_app().write()
    assert rows("cuda_api_sum", "Name", "Num Calls", "Total Time")[0] == ("cudaLaunchKernel", 3, 120)
    assert rows("cuda_gpu_kern_sum", "Name", "Instances", "Med") == [
        ("void mul(int)", 1, 400),
        ("void add(int)", 2, 55),
    ]
    assert rows("cuda_gpu_kern_sum:nvtx-name:base", "Name") == [("mul",), ("solve/add",)]
    assert rows("cuda_gpu_kern_gb_sum:mangled", "GridXYZ", "BlockXYZ", "Name")[1:] == [
        ("   8    1    1", " 128    2    1", "_Zaddi"),
        ("  16    1    1", " 128    2    1", "_Zaddi"),
    ]
    assert rows("cuda_gpu_mem_size_sum", "Operation", "Total", "Count") == [
        ("[CUDA memcpy Host-to-Device]", 4.194, 1),
        ("[CUDA memset]", 0.002, 1),
    ]
    assert rows("cuda_gpu_mem_time_sum", "Total Time", "Count") == [(661_398, 1), (100, 1)]
    assert rows("cuda_gpu_sum:base", "Category", "Operation")[:2] == [
        ("MEMORY_OPER", "[CUDA memcpy Host-to-Device]"),
        ("CUDA_KERNEL", "mul"),
    ]
    assert rows("cuda_api_gpu_sum", "Category", "Total Time")[2] == ("CUDA_API", 120)


def test_cuda_traces():
    cuda_app().write()
    trace = rows("cuda_gpu_trace", "Start", "CorrId", "Bytes", "Throughput", "SrcMemKd", "DstMemKd", "Device")
    assert [row[0] for row in trace] == [150, 280, 300, 1200, 2000]
    # nsys prints this throughput for these bytes and nanoseconds.
    assert trace[-1] == (2000, 3, 4.194, 6337.593, "Pageable", "Device", "Fast (0)")
    assert rows("cuda_api_trace", "Name", "CorrID", "Pid", "T-Pri", "Thread Name")[1] == (
        "cudaLaunchKernel",
        1,
        100,
        20,
        "main",
    )
    assert rows("cuda_kern_exec_trace", "API Start", "Queue Start", "Queue Dur", "Total Dur", "TID") == [
        (110, 120, 30, 140, 100),
        (150, 160, 140, 550, 101),
        (200, None, None, 100, 100),
    ]
    assert rows("cuda_kern_exec_sum:base", "Kernel Name", "Count", "QCount", "TAvg", "AMax", "QAvg", "KMin")[1] == (
        "add",
        2,
        1,
        120,
        100,
        30,
        10,
    )


def test_work_belongs_to_the_ranges_around_its_launch():
    cuda_app().write()
    assert rows("nvtx_kern_sum:base", "NVTX Range", "Style", "NVTX Inst", "Kern Inst", "Total Time", "Kernel Name") == [
        ("", "", 0, 1, 400, "mul"),
        (":load", "StartEnd", 1, 2, 110, "add"),
        (":solve", "PushPop", 1, 2, 110, "add"),
        (":step", "PushPop", 1, 2, 110, "add"),
    ]
    columns = (
        "Name",
        "Projected Start",
        "Projected Duration",
        "NumGPUOps",
        "Lvl",
        "NumChild",
        "ParentId",
        "RangeStack",
    )
    assert rows("nvtx_gpu_proj_trace", *columns) == [
        (":step", 150, 663_248, 3, 0, 2, None, ":1"),
        (":load", 150, 663_248, 3, 0, 0, None, ":5"),
        (":solve", 150, 140, 2, 1, 0, 1, ":1:2"),
    ]
    assert rows(
        "nvtx_gpu_proj_sum", "Range", "Total Proj Time", "Total Range Time", "Avg GPU Ops", flags=["--match", "sol"]
    ) == [(":solve", 140, 300, 2)]


@pytest.mark.parametrize("name", ["cuda_gpu_kern_sum", "cuda_gpu_kern_sum:base", "cuda_gpu_kern_gb_sum"])
@pytest.mark.parametrize("flags", [("--thread", "101"), ("--filter-time", "140/170"), ("--match", "mul")])
def test_filters_go_by_the_launch(name, flags):
    cuda_app().write()
    assert rows(name, "Total Time", flags=flags) == [(400,)]


def test_arguments_are_checked_and_name_the_file():
    cuda_app().write()
    assert "cuda_gpu_kern_sum[:nvtx-name][:base|:mangled]" in refused("stats", "-r", "cuda_gpu_kern_sum:short", PATH)
    assert "only one" in refused("stats", "-r", "cuda_gpu_sum:base:mangled", PATH)
    assert "takes no arguments" in refused("stats", "-r", "osrt_sum:base", PATH)
    assert "whole number" in refused("stats", "-r", "um_sum:rows=many", PATH)
    frametap("stats", "-r", "cuda_gpu_kern_sum,cuda_gpu_kern_sum:base", "-o", ".", PATH)
    assert sorted(os.listdir()) == [PATH, "report1_cuda_gpu_kern_sum.csv", "report1_cuda_gpu_kern_sum_base.csv"]


@pytest.mark.parametrize(
    ("name", "table", "row", "labels"),
    [
        ("syscall_sum", "SYSCALL", {"nameId": "futex"}, {"Num Calls": 2, "Name": "futex"}),
        ("vulkan_api_sum", "VULKAN_API", {"nameId": "vkCmdDraw", "eventClass": 53}, {"Name": "vkCmdDraw"}),
        ("vulkan_marker_sum", "VULKAN_DEBUG_API", {"nameId": "vkCmdBegin", "textId": "sky"}, {"Range": "sky"}),
        ("vulkan_gpu_marker_sum", "VULKAN_WORKLOAD", {"nameId": "vkCmdBegin", "textId": "sky"}, {"Range": "sky"}),
        ("vulkan_gpu_sum", "VULKAN_WORKLOAD", {"nameId": "vkQueueSubmit"}, {"Name": "vkQueueSubmit"}),
        ("opengl_khr_range_sum", "KHR_DEBUG_EVENTS", {"eventClass": 62, "textId": "sky"}, {"Range": "sky"}),
        ("opengl_khr_gpu_range_sum", "KHR_DEBUG_EVENTS", {"eventClass": 63, "textId": "sky"}, {"Range": "sky"}),
        ("nvtx_startend_sum", "NVTX_EVENTS", {"eventType": 60, "textId": "load"}, {"Range": ":load"}),
        ("dx11_pix_sum", "D3D11_PIX_DEBUG_API", {"textId": "sky"}, {"Instances": 2, "Range": "sky"}),
        ("dx12_pix_sum", "D3D12_PIX_DEBUG_API", {"textId": "sky"}, {"Range": "sky"}),
        ("dx12_gpu_marker_sum", "DX12_WORKLOAD", {"textId": "sky"}, {"Range": "sky"}),
        ("openmp_sum", "OPENMP_EVENT_KIND_PARALLEL", {"nameId": "Parallel"}, {"Count": 2, "Name": "Parallel"}),
        ("nvvideo_api_sum", "NVVIDEO_DECODER_API", {"nameId": "cuvid"}, {"Event Type": "Decoder", "Name": "cuvid"}),
        ("mpi_event_sum", "MPI_P2P_EVENTS", {"textId": "MPI_Send"}, {"Source": "MPI_P2P_EVENTS", "Name": "MPI_Send"}),
        (
            "openacc_sum",
            "CUPTI_ACTIVITY_KIND_OPENACC_OTHER",
            {"nameId": "Wait", "srcFile": "/src/a.c", "lineNo": 118},
            {"Name": "Wait@a.c:118"},
        ),
    ],
)
def test_each_table_gives_its_summary(name, table, row, labels):
    Export().span(table, 100, 110, **row).span(table, 200, 230, **row).write()
    [found] = report(name, path=PATH)
    assert found.items() >= {"Total Time (ns)": 40, "Med (ns)": 20, "StdDev (ns)": 14.1, **labels}.items()
    Export().os("poll", 0, 1).write()
    assert "the export has no" in why_empty(name, path=PATH)


def test_mpi_and_vulkan_traces():
    export = Export().add("MPI_RANKS", globalTid=MAIN, rank=3)
    export.span("MPI_COLLECTIVES_EVENTS", 50, 70, textId="MPI_Gather", rootRank=0, size=2000, recvSize=8000)
    export.span("MPI_P2P_EVENTS", 10, 30, textId="MPI_Send", tag=9, remoteRank=1, size=1_000_000)
    export.span("VULKAN_API", 1, 2, nameId="vkCmdDraw", eventClass=53, contextId=4, correlationId=6)
    export.span("VULKAN_API", 0, 0, nameId="start", eventClass=55).write()
    assert rows(
        "mpi_event_trace", "Event", "End", "Tag", "Rank", "PeerRank", "RootRank", "Size", "CollSendSize", "CollRecvSize"
    ) == [("MPI_Send", 30, 9, 3, 1, None, 1, None, None), ("MPI_Gather", 70, None, 3, None, 0, None, 0.002, 0.008)]
    assert rows("vulkan_api_trace", "Name", "Event Class", "Context", "CorrID", "T-Pri") == [
        ("vkCmdDraw", 53, 4, 6, 20)
    ]


def test_unified_memory():
    export = Export().work("MEMCPY", 0, 0, 1000, bytes=2_000_000, copyKind=11, virtualAddress=0xA000)
    export.work("MEMCPY", 0, 2000, 3000, bytes=1_000_000, copyKind=12, virtualAddress=0xA000)
    export.work("MEMCPY", 0, 4000, 5000, bytes=4000, copyKind=12, virtualAddress=0xB000)
    export.work("MEMCPY", 0, 6000, 7000, bytes=9_000_000, copyKind=1).write()
    assert list(report("um_total_sum", path=PATH)[0].values()) == [2, 1.004, None, None, "0xA000", "0xB000"]
    for time, where in enumerate(["init", "read", "init"]):
        export.add(
            "CUDA_UM_CPU_PAGE_FAULT_EVENTS", start=time, globalPid=global_id(), address=0xA000, CpuInstruction=where
        )
    export.add(
        "CUDA_UM_GPU_PAGE_FAULT_EVENTS", start=5, end=6, globalPid=global_id(), address=0xC000, numberOfPageFaults=7
    ).write()
    assert [list(row.values()) for row in report("um_sum:rows=1", path=PATH)] == [["0xA000", 2, 1, 3, 0, 1_500_000]]
    assert list(report("um_total_sum", path=PATH)[0].values()) == [2, 1.004, 3, 7, "0xA000", "0xC000"]
    assert rows("um_cpu_page_faults_sum", "CPU Page Faults", "CPU Instruction Address") == [(2, "init"), (1, "read")]


def test_sizes_that_the_export_lacks_are_not_zero():
    Export().work("MEMCPY", 0, 0, 1000, copyKind=11).write()
    assert rows("um_sum", "HtoD Migration Size", "Migration Throughput") == [(None, None)]
    assert rows("cuda_gpu_mem_size_sum", "Total", "Count", "Max") == [(None, 1, None)]


def test_a_queue_is_in_use_while_it_holds_any_packet():
    export = Export().add("TARGET_INFO_WDDM_CONTEXTS", context=5, nodeOrdinal=2, friendlyName="3D")
    for number, (start, stop) in enumerate([(0, 30), (10, 40), (90, 100)]):
        for table, time in (("START", start), ("STOP", stop)):
            export.span(
                f"WDDM_QUEUE_PACKET_{table}_EVENTS", time, time, gpu=0, context=5, submitSequence=number, engineType=1
            )
    export.write()
    assert rows("wddm_queue_sum", "Utilization", "Instances", "Max", "Name", "Q Name", "Node Ord") == [
        (50, 3, 30, "app", "3D", 2)
    ]


def test_an_undocumented_report_says_so():
    cuda_app().span("IB_SWITCH_CONGESTION_EVENT", 0, 1).write()
    assert "not documented" in why_empty("network_congestion:ticks_threshold=5", path=PATH)
    assert "IB_SWITCH_CONGESTION_EVENT" in summary(path=PATH)["Tables not read"]


def gl_app(lead=0, **preempted):
    """Ten frames of 10 ms, of which the swap takes 6. The seventh sleeps for 20 more."""
    export, time = Export().add("ANALYSIS_DETAILS", startTime=7_000_000, stopTime=10**9).switch(0, 1), 10**7
    for frame in range(1, 11):
        if frame == 7:
            export.os("nanosleep", time + 10, time + 20_000_000).switch(time + 20, 0).switch(time + 19_999_990, 1)
            time += 20_000_000
        swap, end = time + 4_000_000, time + 10_000_000
        export.gl("glClear", lead + time + 5, lead + time + 100, correlationId=frame)
        export.span(
            "OPENGL_WORKLOAD",
            lead + end,
            lead + end + 2_000_000,
            correlationId=frame,
            nameId="glClear",
            endNameId="eglSwapBuffers",
        )
        export.gl("eglSwapBuffers", lead + swap, lead + end).os("poll", swap + 10, end - 10)
        export.switch(swap + 500_000, 0, **preempted).switch(end - 500_000, 1)
        time = end
    export.tables["OPENGL_API"].reverse()
    return export


@pytest.mark.parametrize("lead", [0, 7_000_000])
def test_frames_are_made_of_swaps(lead):
    gl_app(lead).write()
    assert ("OpenGL clock corrected" in summary(path=PATH)) == (lead > 0)
    assert rows("frame_sum", "Metric", "Count", "Med")[:4] == [
        ("Frame time", 9, 10),
        ("CPU time", 9, 4),
        ("GPU time", 9, 2),
        ("Present wait", 10, 6),
    ]
    assert rows("frame_slow", "Frame", "Cause") == [(7, "nanosleep")]
    assert rows("api_wait_sum", "API Call", "OS Call", "Num Calls") == [("eglSwapBuffers", "poll", 10)]
    assert rows("opengl_gpu_sum", "Name") == [("glClear to eglSwapBuffers",)]
    assert rows("thread_state_sum", "Name", "Running", "Runnable", "Blocked")[1] == (
        "eglSwapBuffers",
        10**7,
        None,
        5 * 10**7,
    )


def test_a_thread_that_leaves_as_running_is_runnable():
    gl_app(threadState=1).switch(5, 1, global_id(999, 999)).write()
    assert rows("thread_state_sum", "Runnable") == [(5 * 10**7,), (5 * 10**7,)]


def test_kit_frames_come_from_its_range():
    export = Export()
    for frame in range(5):
        export.nvtx("App Update", frame * 10**7, frame * 10**7 + 9 * 10**6)
    assert summary(path=export.write())["FPS"] == 100


@pytest.mark.parametrize("first", [-500, 1_700_000_000_000_000_000])
def test_times_are_shown_as_the_export_has_them(first):
    Export().nvtx("early", first, first + 1000).launch(1, first + 600, first + 610).kernel(
        "k", 1, first + 700, first + 800
    ).write()
    assert rows("nvtx_pushpop_trace", "Start", "Duration") == [(first, 1000)]
    assert rows("cuda_gpu_trace", "Start", flags=["--filter-time", f"{min(first, 0) + 600}/"]) == [(first + 700,)]
    assert query("select min(start_ns) from spans", path=PATH) == [(first,)]


def test_what_is_left_out_is_counted():
    Export().nvtx("open", 5, None).os("poll", 0, 10).os("poll", 30, 20).os("poll", None, 5).os(
        "poll", 2**62, 2**63 - 1
    ).write()
    facts = summary(path=PATH)
    assert (facts["OS calls"], "1 range" in facts["Ranges still open"], "3 events" in facts["Events left out"]) == (
        1,
        True,
        True,
    )


@pytest.mark.parametrize("clock", [-(2**61), 2**61])
def test_a_time_of_zero_is_left_out_if_the_others_are_years_from_it(clock):
    export = Export().kernel("unknown", 1, 0, 50).kernel("known", 2, clock, clock + 100)
    facts = summary(path=export.os("poll", clock, clock + 2 * 10**6).write())
    assert rows("cuda_gpu_trace", "Start", "Duration") == [(clock, 100)]
    assert (facts["Duration (s)"], "1 event" in facts["Events left out"]) == (0.002, True)


def test_a_copy_that_went_through_another_tool_reads_the_same():
    expected = report("cuda_gpu_trace", path=cuda_app().write())
    change(
        PATH,
        """CREATE TABLE s AS SELECT value, id FROM StringIds ORDER BY value; DROP TABLE StringIds;
        ALTER TABLE s RENAME TO StringIds;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = start * 1.0, end = '' || end""",
    )
    assert report("cuda_gpu_trace", path=PATH) == expected


def test_no_environment_variable_reaches_any_output():
    export = gl_app().add("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", value="TOKEN=hunter2")
    export.add("META_DATA_CAPTURE", name="PROCESS_0:COMMAND", value="env TOKEN=hunter2 app").add(
        "META_DATA_EXPORT", name="ENV", value="hunter2"
    )
    export.add("DIAGNOSTIC_EVENT", timestamp=1, text="TOKEN=hunter2").string("TOKEN=hunter2")
    export.write()
    commands = [("stats", "-r", ",".join(report_names())), ("report", "-o", "-"), ("compare", PATH)]
    commands += [("export", "-o", "-", "-t", kind) for kind in ("perfetto", "chrome", "sqlite", "tracy-csv")]
    for command in commands:
        result = frametap(*command, PATH)
        assert ("eglSwapBuffers" in result.stdout, "hunter2" in result.stdout + result.stderr) == (True, False), command
    assert "no such table" in refused("query", PATH, "select * from StringIds")


def test_the_database_is_only_read():
    name = cuda_app().write("a b?%23#é.sqlite")
    change(name, "PRAGMA journal_mode = WAL")
    before = Path(name).read_bytes()
    assert len(report("cuda_gpu_trace", path=name)) == 5
    assert (os.listdir(), Path(name).read_bytes()) == ([name], before)
    with closing(sqlite3.connect(name)) as writer:
        writer.executescript("DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL")
        os.symlink(name, "link.sqlite")
        assert [len(report("cuda_gpu_trace", path=path)) for path in (name, "link.sqlite")] == [2, 2]


def test_a_view_is_never_run():
    change(
        cuda_app().write(),
        "CREATE VIEW OSRT_API AS WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n",
    )
    assert report("osrt_sum", path=PATH) == []


def test_other_files_are_refused_with_the_cause():
    Path("my run.nsys-rep").write_bytes(bytes(range(256)))
    assert "nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'" in refused("stats", "my run.nsys-rep")
    Path("cut.sqlite").write_bytes(Path(cuda_app().write()).read_bytes()[:10_000])
    assert "cut short" in refused("stats", "cut.sqlite")
    change("notes.sqlite", "CREATE TABLE notes(text)")
    assert "none of the tables" in refused("stats", "notes.sqlite")


def test_a_folder_of_exports_is_a_side_of_a_comparison():
    for side in ("old", "new"):
        os.mkdir(side)
        for number in range(2):
            gl_app().write(f"{side}/report{number}.sqlite")
            Path(f"{side}/report{number}.nsys-rep").write_text("its own format")
    result = frametap("compare", "old", "new")
    assert "new (2 runs of 10 frames)" in result.stdout, result.stderr


MS = 1_000_000


@pytest.mark.parametrize(("vulkan_gpu", "expected"), [(1, 7), (0, 4)], ids=["one GPU", "two GPUs"])
def test_vulkan_and_cuda_on_one_gpu_count_together_and_their_overlap_once(vulkan_gpu, expected):
    export = Export().add("TARGET_INFO_GPU", id=0, name="A", cuDevice=1)
    export.add("TARGET_INFO_GPU", id=1, name="B", cuDevice=0)
    for number in range(1, 11):
        at = number * 20 * MS
        export.span("VULKAN_API", at, at + 10, nameId="vkQueueSubmit", correlationId=number)
        export.span(
            "VULKAN_WORKLOAD", at + MS, at + 5 * MS, correlationId=number, nameId="vkQueueSubmit", gpu=vulkan_gpu
        )
        export.launch(number, at + 20, at + 30).kernel("infer", number, at + 4 * MS, at + 8 * MS)
        export.span("VULKAN_API", at + 10 * MS, at + 11 * MS, nameId="vkQueuePresentKHR")
    export.write()
    assert rows("frame_trace", "GPU Time") == [(expected,)] * 10
    assert [time for name, time in rows("frame_sum", "Metric", "Med") if "device" in name] == [4, 4]


@pytest.mark.parametrize(
    ("table", "column", "name"),
    [
        ("MPI_COLLECTIVES_EVENTS", "textId", "MPI_Barrier"),
        ("OPENMP_EVENT_KIND_SYNC_REGION_WAIT", "nameId", "Barrier wait"),
        ("SYSCALL", "nameId", "futex"),
        ("NVVIDEO_DECODER_API", "nameId", "cuvidDecodePicture"),
    ],
)
@pytest.mark.parametrize("polls", [False, True], ids=["alone", "with a call inside"])
def test_a_slow_call_of_any_api_is_the_cause_of_its_frame(table, column, name, polls):
    export, time = Export(), MS
    for frame in range(1, 31):
        if frame == 20:
            export.span(table, time, time + 50 * MS, **{column: name})
            if polls and table != "SYSCALL":
                export.os("poll", time + MS, time + 49 * MS).span(
                    "SYSCALL", time + 2 * MS, time + 48 * MS, nameId="ppoll"
                )
            time += 50 * MS
        export.gl("eglSwapBuffers", time + 9 * MS, time + 10 * MS)
        time += 10 * MS
    export.write()
    assert rows("frame_slow", "Frame", "Cause", "Cause Time") == [(20, name, 50)]


def test_sql_has_the_arguments_of_each_kernel_and_its_launch():
    cuda_app().write()
    sql = (
        "select name, launch, launch_start_ns, grid_x, tid from gpu_operations where correlation < 3 order by start_ns"
    )
    assert query(sql, path=PATH) == [
        ("void add(int)", "cudaLaunchKernel", 110, 8, 100),
        ("void add(int)", "cudaLaunchKernel", 200, 16, 100),
    ]
    assert query("select ended_by from range_handovers", path=PATH) == [("app",)]


def test_periodic_samples_weigh_the_time_that_their_thread_ran_between_them():
    export = Export().nvtx("step", 0, 100_000)
    # It runs for 500 ns in every 10,000, and is sampled in every second of those turns.
    for start in range(1000, 81_000, 10_000):
        export.switch(start, 1).switch(start + 500, 0).sample(start + 500, "wait", "main", cycles=0)
    for time in (1100, 21_100, 41_100):
        export.sample(time, "void game::step<float>(int) const", "main")
    export.sample(61_100, "_ZN4game4drawEv", "main").sample(5, "other", "main", thread=global_id(200, 200)).write()
    assert rows("cpu_sum", "Function", "Self Time", "Total Time", "Module") == [
        ("game::step", 3000, 3000, "game"),
        ("game::draw", 1000, 1000, "game"),
        ("main", 0, 4000, "game"),
    ]
    assert query("SELECT code FROM diagnostics", path=PATH) == []


def test_frames_that_nsys_could_not_read_are_addresses_or_cuts():
    stacks = {
        "main;libcuda.so+0x7f10": [
            {"symbol": "0x7f10", "module": "/lib/libcuda.so", "unresolved": 1, "originalIP": 0x7F10},
            "main",
        ],
        "main;game+0x20": [{"symbol": "a_guess", "unresolved": 1, "originalIP": 0x20}, "main"],
        "main;game+0x30": [{"symbol": 9999, "originalIP": 0x30}, "main"],
        "[cut];draw": ["draw", {"symbol": "[Broken backtraces]", "module": "[Broken backtraces]", "specialEntry": 1}],
        "main;[cut];draw": ["draw", {"symbol": "main", "stackDepth": 2**63 - 1}],
        "[cut];alone": ["alone"],
        "[cut]": [],
    }
    export = Export()
    for number, frames in enumerate(stacks.values(), 1):
        export.sample(1000 * number, *frames)
    export.tables["SAMPLING_CALLCHAINS"].reverse()
    export.write()
    found = query("SELECT coalesce(stack, '[cut]'), weight_ns FROM samples ORDER BY time_ns", path=PATH)
    assert found == [(stack, 1000) for stack in stacks]


def test_a_single_sample_has_no_period():
    Export().nvtx("step", 0, 100).sample(50, "draw", "main").write()
    assert "too few CPU samples" in why_empty("cpu_sum", path=PATH)


def test_the_stack_of_a_slow_call_names_the_function_behind_a_slow_frame():
    export, time = Export(), 0
    for frame in range(60):
        if frame == 30:
            export.os("read", time + 1000, time + 50_001_000, callchainId=1, nestingLevel=0)
            time += 50_000_000
        export.os("ioctl", time + 2000, time + 3000, callchainId=0)
        time += 10_000_000
        export.gl("eglSwapBuffers", time - 1000, time)
    called = {"symbol": "__GI___libc_read", "module": "/lib/libc.so.6"}
    export.chain("OSRT_CALLCHAINS", 1, [called, "load_level(char const*)", "main"]).write()
    assert query("SELECT kind, call, weight_ns, stack FROM samples", path=PATH) == [
        ("call", "read", 50_000_000, "main;load_level")
    ]
    assert rows("frame_slow", "Function") == [("load_level",)]
