// Every type of diagnostic. A capture from a release that stored no codes has only the name, so each of those codes is
// the name as it was then, in lower case and with underscores.
#pragma once

#include "model/diagnostic.h"

namespace frametap::inline model::diagnostics {

using enum DiagnosticType::Kind;

// Found by the collector.
inline constexpr DiagnosticType sensor_failed{
    "sensor_failed", "Sensor failed", note,
    "frametap could not read {subjects}, so some values of sensors are missing. Check that this user can read it, or "
    "leave the sensors out with --sensors false."};
inline constexpr DiagnosticType sensor_blocked{
    "sensor_blocked", "Sensor blocked", note,
    "Reading {subjects} did not return in time, so it has no values meanwhile. The other sensors were read. If the "
    "device has failed, leave the sensors out with --sensors false."};
inline constexpr DiagnosticType static_program{
    "static_program", "Static program", gap,
    "{subjects} is statically linked, so the recorder cannot be loaded into it. Link it dynamically."};
inline constexpr DiagnosticType program_32_bit{
    "32_bit_program", "32-bit program", gap,
    "{subjects} is a 32-bit program, so neither it nor its children can be recorded. Use a 64-bit build."};
inline constexpr DiagnosticType foreign_program{
    "foreign_program", "Foreign program", gap,
    "{subjects} is built for another processor or C library, so the recorder cannot be loaded into it. Use a build for "
    "this machine and glibc."};
inline constexpr DiagnosticType setuid_program{
    "setuid_program", "Setuid program", gap,
    "{subjects} is setuid, setgid or has file capabilities, so the system will not load the recorder into it. Profile "
    "a plain copy of it, with `sudo frametap profile` if it needs root."};
inline constexpr DiagnosticType cleared_environment{
    "cleared_environment", "Cleared environment", gap,
    "{subjects} was started with an environment that lacks FRAMETAP_CHANNEL, or without LD_PRELOAD where the recorder "
    "could not be put back, so it was not recorded. Pass both on, or profile it directly."};
inline constexpr DiagnosticType other_frametap{
    "other_frametap", "Other frametap", gap,
    "{subjects} was started by another frametap inside this one, and is in that one's capture. A program can be in "
    "only one, so use one `frametap profile`."};
inline constexpr DiagnosticType out_of_reach{
    "out_of_reach", "Out of reach", gap,
    "{subjects} was started in namespaces from which it cannot reach frametap, so it was not recorded. Run frametap "
    "inside them, or let them share the network."};
inline constexpr DiagnosticType seccomp_filter{
    "seccomp_filter", "Seccomp filter", gap,
    "{subjects} asked to restrict its own system calls, which could have got it killed for the recorder's, so it was "
    "not recorded from then on. Turn its sandbox off, or take the risk with -e FRAMETAP_SECCOMP=record."};
inline constexpr DiagnosticType left_running{"left_running", "Left running", gap,
                                             "{subjects} was still running when recording ended. With --wait all, or "
                                             "wait = \"all\" in frametap.toml, frametap waits for it."};
inline constexpr DiagnosticType isolated_library{
    "isolated_library", "Isolated library", gap,
    "{subjects} was opened with RTLD_DEEPBIND or dlmopen, so the calls that it makes itself pass the recorder by. Open "
    "it with a plain dlopen to record them."};
inline constexpr DiagnosticType recorder_not_loaded{
    "recorder_not_loaded", "Recorder not loaded", gap,
    "the recorder never started in {subjects}. Check that the program starts at all, and that no sandbox hides "
    "frametap's files from it."};
inline constexpr DiagnosticType missing_function{"missing_function", "Missing function", note,
                                                 "The app called {subjects}, which no loaded library defines, so the "
                                                 "call did nothing. Link the library that has it."};
inline constexpr DiagnosticType unknown_function{"unknown_function", "Unknown function", note,
                                                 "The app looked up {subjects}, not in the registries that frametap "
                                                 "was built from. Any calls to these went unrecorded."};
inline constexpr DiagnosticType too_many_gl_libraries{
    "too_many_gl_libraries", "Too many GL libraries", loss,
    "The app looked up {subjects} in so many libraries that frametap ran out of entry points ({count} in all). Calls "
    "through those pointers are not recorded. Profile a run that loads fewer."};
inline constexpr DiagnosticType failed_presents{
    "failed_presents", "Failed presents", note,
    "{subjects} returned an error ({count} in all). Such a call ends no frame."};
inline constexpr DiagnosticType window_not_reached{
    "window_not_reached", "Window not reached", gap,
    "the app ended before recording began. Lower --delay or --skip-frames, if it made any frames."};
inline constexpr DiagnosticType fewer_frames_than_asked{
    "fewer_frames_than_asked", "Fewer frames than asked", note,
    "Recording ended before any one surface had the frames that --num-frames asked for."};
inline constexpr DiagnosticType unfinished_frame{
    "unfinished_frame", "Unfinished frame", loss,
    "After its last frame, the app made none for {subjects}. It has hung, or was waiting for input. The summary and "
    "frame_slow count that as one more frame; the other reports have only the frames that ended."};
inline constexpr DiagnosticType slow_to_end{
    "slow_to_end", "Slow to end", note,
    "After its last frame, the app went on for {subjects}. That is taken for its shutdown, and is in no frame figure."};
inline constexpr DiagnosticType app_stopped{
    "app_stopped", "App stopped", loss,
    "The app was stopped ({count} in all), as by Ctrl-Z, a debugger or a paused machine. The times of the frames and "
    "calls that were in progress include that, and their GPU time is n/a."};
inline constexpr DiagnosticType waits_for_frametap{
    "waits_for_frametap", "Waits for frametap", note,
    "The app had to wait for frametap to store its calls ({count} in all); Overhead includes the waits. Leave frametap "
    "a free core and a fast disk."};
inline constexpr DiagnosticType clock_stepped{"clock_stepped", "Clock stepped", loss,
                                              "The clock stepped during some calls ({count} in all), which are counted "
                                              "with no duration. Profile again with FRAMETAP_CLOCK=monotonic."};
inline constexpr DiagnosticType too_many_threads{
    "too_many_threads", "Too many threads", loss,
    "Events were lost ({count} in all) because more than {max_threads} threads were recording at once. With --trace "
    "opengl,vulkan, only threads that make graphics calls count."};
inline constexpr DiagnosticType out_of_address_space{
    "out_of_address_space", "Out of address space", loss,
    "A process had no address space left for frametap's buffers, so some of its calls or names may be missing. Raise "
    "its `ulimit -v` by a few megabytes."};
inline constexpr DiagnosticType recording_overwritten{
    "recording_overwritten", "Recording overwritten", loss,
    "The app wrote over the recorder's memory, so recording stopped there. Check the app for stray writes."};
inline constexpr DiagnosticType write_failed{
    "write_failed", "Write failed", loss,
    "The capture could not be written to its end ({subjects}), so the later events are lost. Make room on the disk, or "
    "choose another with --output."};
inline constexpr DiagnosticType frame_marker_not_seen{
    "frame_marker_not_seen", "Frame marker not seen", note,
    "The app ended no call, range or Python function named {subjects} `frametap stats` lists the names that it used."};
inline constexpr DiagnosticType several_python_markers{
    "several_python_markers", "Several frame markers", note,
    "More than one Python function has the frame marker's name, and each ends a frame: {subjects}. To choose one, put "
    "its class or module before the name."};
inline constexpr DiagnosticType no_marker_to_count{"no_marker_to_count", "No marker to count", note};
inline constexpr DiagnosticType unmatched_pops{
    "unmatched_pops", "Unmatched pops", note,
    "{subjects} was called with no range open ({count} in all), and ended none."};
inline constexpr DiagnosticType ranges_too_deep{"ranges_too_deep", "Ranges too deep", loss,
                                                "Debug groups or labels nested more than 64 deep are not recorded "
                                                "({count} in all). Check that each push has its pop."};
inline constexpr DiagnosticType too_many_range_names{
    "too_many_range_names", "Too many range names", note,
    "The app used more than 20,000 names for its debug groups and labels. Ranges with further names are counted "
    "together, as (other ranges). Keep numbers out of the names."};
inline constexpr DiagnosticType ranges_left_open{"ranges_left_open", "Ranges left open", note,
                                                 "A process exited inside a zone or an NVTX range ({count} in all). "
                                                 "That one has no end, so it is not counted. Those inside it are."};
inline constexpr DiagnosticType too_many_open_ranges{
    "too_many_open_ranges", "Too many open ranges", loss,
    "A thread had more than 1,024 nested zones or NVTX ranges open, or more than 16,384 that it had started. The rest "
    "({count} in all) are not recorded. Check that each is ended."};
inline constexpr DiagnosticType too_many_annotation_names{
    "too_many_annotation_names", "Too many annotation names", note,
    "The app used more than 100,000 names, or 12 MB of them, for its zones, NVTX ranges and counters. Further ones are "
    "counted together, as (other names). Keep numbers out of the names."};
inline constexpr DiagnosticType counter_not_a_number{
    "counter_not_a_number", "Counter not a number", note,
    "Counters were set to infinity or NaN ({count} in all). Those values are left out."};
inline constexpr DiagnosticType no_python{"no_python", "No Python", note,
                                          "--enable-python-profiling found no interpreter to profile. It needs CPython "
                                          "3.8 or later, with its functions exported and a standard stream open."};
inline constexpr DiagnosticType python_recursion_too_deep{
    "python_recursion_too_deep", "Python recursion too deep", note,
    "Python calls were nested more than 200 deep, or took a quarter of their thread's stack ({count} in all). Until "
    "such a call returned, no further function of any thread was a zone, so that the app would not run out of stack."};
inline constexpr DiagnosticType second_python{
    "second_python", "Second Python", note,
    "a process loaded another CPython ({subjects}) while its first was running. Only the first has zones."};
inline constexpr DiagnosticType capture_range_not_seen{
    "capture_range_not_seen", "Capture range not seen", gap,
    "the app never began a range named '{subjects}', so nothing was recorded. Profile without --capture-range: "
    "nvtx_sum lists the names. For a range in a domain, write NAME@DOMAIN or NAME@*. Tracy's zones do not count."};
inline constexpr DiagnosticType other_nvtx_tool{"other_nvtx_tool", "Other NVTX tool", note,
                                                "NVTX_INJECTION64_PATH names {subjects}, which gets the app's NVTX "
                                                "ranges in frametap's place. Unset it to record them."};
inline constexpr DiagnosticType cupti_not_found{
    "cupti_not_found", "CUPTI not found", gap,
    "frametap could not load {subjects}, so it timed the calls of CUDA's driver but no kernels or copies. Install "
    "CUPTI from the CUDA toolkit or from NVIDIA's wheel, or set FRAMETAP_CUPTI to its path."};
inline constexpr DiagnosticType cupti_needs_root{
    "cupti_needs_root", "CUPTI needs root", gap,
    "This user may not use CUPTI here, so frametap timed the calls of CUDA's driver but no kernels or copies. Run "
    "frametap with sudo to get them."};
inline constexpr DiagnosticType cupti_in_use{
    "cupti_in_use", "CUPTI in use", gap,
    "Another profiler has CUPTI ({subjects}), so frametap timed the calls of CUDA's driver but no kernels or copies. "
    "Turn that profiler off, and unset CUDA_INJECTION64_PATH."};
inline constexpr DiagnosticType cupti_failed{
    "cupti_failed", "CUPTI failed", gap,
    "CUPTI did not start: {subjects}. frametap timed the calls of CUDA's driver but no kernels or copies. Set "
    "FRAMETAP_CUPTI to a release that is no newer than the driver, and keep CUDA's stubs off the library path."};
inline constexpr DiagnosticType cupti_dropped_records{
    "cupti_dropped_records", "CUPTI dropped records", loss,
    "CUPTI had no room for the records of {count} kernels or copies, so GPU times are too low. Record a shorter part "
    "of the run, or free some memory on the GPU."};
inline constexpr DiagnosticType compute_work_lost{
    "compute_work_lost", "Compute work lost", loss,
    "A process ended before it had handed over the device's times for its last launches of {subjects}, of which there "
    "were {count}. Let it exit normally, or end the recording with --duration or --num-frames."};
inline constexpr DiagnosticType compute_work_not_timed{
    "compute_work_not_timed", "Compute work not timed", note,
    "Of the kernels and copies of {subjects}, {count} had not finished when the recording ended, or came back with no "
    "usable time. The GPU time of their frames is n/a."};
inline constexpr DiagnosticType unversioned_opencl{
    "unversioned_opencl", "OpenCL library without versions", note,
    "{subjects} has no symbol versions, so calls that are linked against it are recorded only with -t +opencl."};
inline constexpr DiagnosticType other_openmp_tool{
    "other_openmp_tool", "Other OpenMP tool", gap,
    "OpenMP's runtime takes one tool, and the app has its own. Unload that, and unset OMP_TOOL_LIBRARIES, to record "
    "OpenMP's events."};
inline constexpr DiagnosticType too_many_functions{
    "too_many_functions", "Too many functions", gap,
    "A process uses more functions of CUDA, OpenCL, MPI, OpenMP and the video libraries than frametap can wrap, so "
    "some are not recorded, such as {subjects}. Leave a library out of --trace."};
inline constexpr DiagnosticType camera_frames_dropped{
    "camera_frames_dropped", "Camera frames dropped", note,
    "The app did not get {count} of the pictures of {subjects}. counter_trace shows when. Take pictures sooner, or "
    "queue more buffers."};
inline constexpr DiagnosticType no_system_calls{
    "no_system_calls", "No system calls", gap,
    "System calls were not recorded ({subjects}). That needs root, or else CAP_PERFMON and the right to read "
    "/sys/kernel/tracing. osrt_sum has the calls that go through the C library."};
inline constexpr DiagnosticType system_calls_lost{
    "system_calls_lost", "System calls lost", loss,
    "The kernel dropped {count} records of system calls, since they came faster than frametap read them. syscall_sum "
    "is too low."};
inline constexpr DiagnosticType unknown_texture_format{
    "unknown_texture_format", "Unknown texture format", note,
    "The size of a texel in the format {subjects} is not known, and is taken to be 4 bytes."};
inline constexpr DiagnosticType no_gpu_timer{
    "no_gpu_timer", "No GPU timer", note,
    "A context {subjects}, so its GPU time is not measured. A newer driver may offer timestamp queries."};
inline constexpr DiagnosticType rough_gpu_clock{
    "rough_gpu_clock", "Rough GPU clock", note,
    "A GPU's clock cannot be read directly, as on GLES 2, or on Vulkan without calibrated timestamps. Its durations "
    "are as the driver gives them, and its work may be placed too early on the timeline."};
inline constexpr DiagnosticType flushes_added{
    "flushes_added", "Flushes added", note,
    "The app left GPU work unflushed for over 100 ms, as it does if it only swaps a pbuffer. Asking for its time made "
    "the driver flush it ({count} in all), so it may have run sooner than it would have. --gpu none avoids that."};
inline constexpr DiagnosticType gpu_clock_disjoint{
    "gpu_clock_disjoint", "GPU clock disjoint", note,
    "The GPU's clock jumped or changed speed, so the batches that were then in flight ({count} in all) are not "
    "measured, nor are their frames. Fixing the GPU's frequency makes this rarer."};
inline constexpr DiagnosticType gpu_timestamps_wrong{
    "gpu_timestamps_wrong", "GPU timestamps wrong", note,
    "The driver gave timestamps that were zero, ran backwards, or lay before their work or in the future. Those "
    "batches ({count} in all) are not measured, nor are their frames."};
inline constexpr DiagnosticType too_much_gpu_work_in_flight{
    "too_much_gpu_work_in_flight", "Too much GPU work in flight", note,
    "The GPU was so far behind, or the app flushed so seldom, that frametap ran out of queries. Those batches ({count} "
    "in all) are not measured, nor are their frames. Flush once a frame, or use a coarser --gpu."};
inline constexpr DiagnosticType gpu_timing_interrupted{
    "gpu_timing_interrupted", "GPU timing interrupted", note,
    "The app took a query name that frametap was using, or ended a frame inside a display list or a glBegin. The "
    "batches then in flight ({count} in all) are not measured, nor are their frames."};
inline constexpr DiagnosticType gpu_waited_for_the_display{
    "gpu_waited_for_the_display", "GPU waited for the display", note,
    "The GPU seems to have waited for a refresh at a frame's first work on the window, and the display does not tell "
    "when its refreshes are. Those batches ({count} in all) are not measured, nor are their frames. If that is most of "
    "them, clear the window before the first draw, or set the swap interval to 0."};
inline constexpr DiagnosticType gpu_time_sampled{
    "gpu_time_sampled", "GPU time sampled", note,
    "The driver answers each query from a thread of its own, so timing every frame would have slowed the app. Some "
    "batches ({count} in all) are not measured, nor are their frames. --gpu frame needs fewer queries."};
inline constexpr DiagnosticType context_lost{
    "context_lost", "Context lost", note,
    "A context was lost, as after a GPU reset. Its batches from then on ({count} in all) are not measured."};
inline constexpr DiagnosticType no_vulkan_driver{
    "no_vulkan_driver", "No Vulkan driver", note,
    "The app links or looked for the Vulkan loader, but loaded no driver. If it was to draw with Vulkan, the loader "
    "(libvulkan.so.1) or a driver for this GPU may be missing: see whether vulkaninfo runs."};
inline constexpr DiagnosticType no_vulkan_instance{
    "no_vulkan_instance", "No Vulkan instance", note,
    "The app loaded a Vulkan driver, but made no instance through frametap's layer, so no Vulkan was measured. It may "
    "have given up before that, gone to the driver without the loader, or been started with FRAMETAP_NO_VULKAN_LAYER "
    "or without frametap's XDG_DATA_DIRS. VK_LOADER_DEBUG=layer shows what the loader finds."};
inline constexpr DiagnosticType newer_vulkan_function{
    "newer_vulkan_function", "Newer Vulkan function", note,
    "The device has {subjects}, not in the Vulkan registry that frametap was built from. Any calls to these went "
    "straight to the driver, and any GPU work of theirs is sure to count only towards its submission."};
inline constexpr DiagnosticType layer_above_frametap{
    "layer_above_frametap", "Layer above frametap", note,
    "The Vulkan layer {subjects} is between the app and frametap's, so any calls and GPU work of its own count as the "
    "app's. FRAMETAP_VULKAN_LAYER=first puts frametap's above it."};
inline constexpr DiagnosticType queue_not_timed{
    "queue_not_timed", "Queue not timed", note,
    "A Vulkan queue {subjects}, so its work is not measured, and frames that have such work have no GPU time."};
inline constexpr DiagnosticType transfers_not_timed{
    "transfers_not_timed", "Transfers not timed", note,
    "A Vulkan queue that neither draws nor computes {subjects}, so its work is left out of the GPU time."};
inline constexpr DiagnosticType labels_not_timed{
    "labels_not_timed", "Labels not timed", note,
    "Labels, passes or calls ({count} in all) have no GPU time of their own, though their frames do: {subjects}."};
inline constexpr DiagnosticType out_of_queries{
    "out_of_queries", "Out of queries", note,
    "The driver gave frametap no more queries or memory, or a queue had over 1,024 submissions in flight. Those "
    "submissions ({count} in all) are not measured, nor are their frames. A coarser --gpu needs fewer queries."};
inline constexpr DiagnosticType device_lost{"device_lost", "Device lost", note,
                                            "A Vulkan device was lost, as after a GPU reset. The work that it had in "
                                            "flight, and all that followed, is not measured."};
inline constexpr DiagnosticType costly_timestamps{
    "costly_timestamps", "Costly timestamps", note,
    "On lavapipe each timestamp is a flush of about 0.1 ms, and this app has little work between two. Its GPU times "
    "and frame times are too long by that, and Overhead leaves it out. --gpu frame takes fewer, and --gpu none shows "
    "the app's own pace."};
inline constexpr DiagnosticType display_not_asked{"display_not_asked", "Display not asked", note,
                                                  "The refresh rate or the display times may be missing: {subjects}."};
inline constexpr DiagnosticType display_clock{"display_clock", "Display clock", note,
                                              "The display gave times that are not on this machine's clock ({count} in "
                                              "all), as a remote one does. They are left out."};
inline constexpr DiagnosticType no_scheduler_statistics{
    "no_scheduler_statistics", "No scheduler statistics", note,
    "/proc has no schedstat for this process's threads, so a wait for a CPU after a wake-up counts as blocked. Without "
    "perf's records, only threads that make blocking graphics calls have states. It takes a kernel with "
    "CONFIG_SCHED_INFO, and the /proc of this PID namespace."};
inline constexpr DiagnosticType other_pid_namespace{
    "other_pid_namespace", "Other PID namespace", note,
    "{subjects} runs where frametap cannot look its threads up, so only those that make blocking graphics calls have "
    "states. Run frametap inside that namespace for the rest."};
inline constexpr DiagnosticType context_switches_lost{
    "context_switches_lost", "Context switches lost", loss,
    "The kernel dropped records of context switches ({count} in all), so some thread states are wrong. Profile again "
    "with FRAMETAP_THREAD_STATES=schedstat."};
inline constexpr DiagnosticType calls_without_states{
    "calls_without_states", "Calls without states", note,
    "Blocking graphics calls came faster than 5,000 a second, and the rest ({count} in all) were not looked into. In "
    "thread_state_sum they count towards their thread's row alone."};
inline constexpr DiagnosticType output_not_seen{
    "output_not_seen", "Output not seen", gap,
    "the app never printed '{subjects}', so nothing was recorded. Check the text and its case, and that it goes to the "
    "app's standard output or error, not only to a log file."};
inline constexpr DiagnosticType stop_text_not_seen{
    "stop_text_not_seen", "Stop text not seen", note,
    "The app did not print '{subjects}' once recording had begun, so the recording ran until the app ended. Check the "
    "text and its case, and that it goes to the app's standard output or error."};
inline constexpr DiagnosticType child_not_seen{
    "child_not_seen", "Child not seen", gap,
    "No program named {subjects} was started, so --child-args added nothing. NAME is the file's name without its "
    "folder. For a script that is given to an interpreter, it is the interpreter's."};
inline constexpr DiagnosticType tracy_not_listening{
    "tracy_not_listening", "Tracy not listening", gap,
    "the Tracy client in {subjects} never listened, so its zones are missing. The program may have died in its first "
    "0.2 s, or its TRACY_PORT, or all the ports from 8086 to 8105, may be taken."};
inline constexpr DiagnosticType tracy_not_reached{"tracy_not_reached", "Tracy not reached", gap,
                                                  "{subjects}. Its zones are missing."};
inline constexpr DiagnosticType tracy_version{
    "tracy_version", "Tracy version", gap,
    "{subjects}, and frametap reads protocols 63 to 82 (Tracy 0.9 to 0.14). Its zones are missing."};
inline constexpr DiagnosticType tracy_stream_cut{
    "tracy_stream_cut", "Tracy stream cut", loss,
    "{subjects} ended without shutting Tracy down, as on a signal. The zones that it had not yet sent, normally those "
    "of its last 10 ms, are missing."};
inline constexpr DiagnosticType tracy_stream_damaged{
    "tracy_stream_damaged", "Tracy stream damaged", loss,
    "{subjects} sent data that its version of Tracy does not have, so its later zones are missing. It may have a "
    "changed Tracy, or be past a limit on names, threads or depth."};
inline constexpr DiagnosticType zones_left_open{
    "zones_left_open", "Zones left open", note,
    "Tracy zones that never ended ({count} in all) are not counted. Those inside them are."};
inline constexpr DiagnosticType tracy_s_clock{
    "tracy_s_clock", "Tracy's clock", note,
    "The Tracy client in {subjects} has a clock that frametap cannot read. Its durations are right, but its zones may "
    "be some milliseconds off against the calls."};

inline constexpr DiagnosticType no_stack_samples{
    "no_stack_samples", "No stack samples", note,
    "Only calls and waits have stacks, since {subjects}, and timers could interrupt the app's waits on this kernel. To "
    "allow perf: sudo sysctl kernel.perf_event_paranoid=1"};
inline constexpr DiagnosticType samples_lost{"samples_lost", "Samples lost", note,
                                             "Stack samples were lost ({count} in all), because frametap could not "
                                             "keep up. Lower --sampling-frequency, or raise "
                                             "`ulimit -l` to give perf a larger buffer."};
inline constexpr DiagnosticType sampling_stopped{
    "sampling_stopped", "Sampling stopped", note,
    "Some threads were not sampled, since {subjects}. perf runs no code in the app, and has no such limit. To allow "
    "it: sudo sysctl kernel.perf_event_paranoid=1"};
inline constexpr DiagnosticType stacks_not_read{"stacks_not_read", "Stacks not read", note,
                                                "Stacks of {subjects} are cut or lack their Python frames, because "
                                                "frametap may not read that process. It may be in "
                                                "another PID namespace, belong to another user, or have forbidden it."};
inline constexpr DiagnosticType no_libdw{"no_libdw", "No libdw", note,
                                         "Functions have no lines, and inlined ones are missing, because libdw is not "
                                         "installed. Install libdw1, and name the "
                                         "capture with `frametap stats --symbols FOLDER`."};
inline constexpr DiagnosticType python_without_stacks{
    "python_without_stacks", "Python without stacks", note,
    "Stacks show only the native code of Python {subjects}. frametap reads the frames of 3.10 to 3.14 with the GIL. "
    "--enable-python-profiling times its functions instead."};

// Found by an analysis, which writes the message.
inline constexpr DiagnosticType gpu_time_estimated{"gpu_time_estimated", "GPU time estimated", note};
inline constexpr DiagnosticType refresh_rate_corrected{"refresh_rate_corrected", "Refresh rate corrected", note};
inline constexpr DiagnosticType throttled{"throttled", "Throttled", note};
inline constexpr DiagnosticType unpaced_display{"unpaced_display", "Unpaced display", note};
inline constexpr DiagnosticType no_display_times{"no_display_times", "No display times", note};

// Of a capture that is part of a longer one. The code that cuts it writes the message.
inline constexpr DiagnosticType cut_by_filter{"cut_by_filter", "Cut by a filter", note};
inline constexpr DiagnosticType flight_memory_full{"flight_memory_full", "Flight memory full", gap};

// Found when a file is read. The reader writes the message.
inline constexpr DiagnosticType cuda_graphs{"cuda_graphs", "CUDA graphs", note};
inline constexpr DiagnosticType capture_cut_short{"capture_cut_short", "Capture cut short", loss};
inline constexpr DiagnosticType capture_damaged{"capture_damaged", "Capture damaged", loss};
inline constexpr DiagnosticType events_left_out{"events_left_out", "Events left out", loss};
inline constexpr DiagnosticType events_not_read{"events_not_read", "Events not read", note};
inline constexpr DiagnosticType file_cut_short{"file_cut_short", "File cut short", loss};
inline constexpr DiagnosticType frame_generation{"frame_generation", "Frame generation", note};
inline constexpr DiagnosticType frames_sampled{"frames_sampled", "Frames sampled", loss};
inline constexpr DiagnosticType frames_without_a_time{"frames_without_a_time", "Frames without a time", loss};
inline constexpr DiagnosticType names_cut{"names_cut", "Names cut", loss};
inline constexpr DiagnosticType no_closing_bracket{"no_closing_bracket", "No closing bracket", loss};
inline constexpr DiagnosticType no_times_in_table{"no_times_in_table", "No times in table", loss};
inline constexpr DiagnosticType no_times_in_log{"no_times_in_log", "No times in log", note};
inline constexpr DiagnosticType opengl_clock_corrected{"opengl_clock_corrected", "OpenGL clock corrected", note};
inline constexpr DiagnosticType ranges_still_open{"ranges_still_open", "Ranges still open", note};
inline constexpr DiagnosticType rows_that_are_no_frames{"rows_that_are_no_frames", "Rows that are no frames", loss};
inline constexpr DiagnosticType several_phases{"several_phases", "Several phases", loss};
inline constexpr DiagnosticType several_programs{"several_programs", "Several programs", note};
inline constexpr DiagnosticType several_reports{"several_reports", "Several reports", loss};
inline constexpr DiagnosticType tables_not_read{"tables_not_read", "Tables not read", note};
inline constexpr DiagnosticType texts_of_several_lines{"texts_of_several_lines", "Texts of several lines", note};
inline constexpr DiagnosticType too_many_names{"too_many_names", "Too many names", loss};
inline constexpr DiagnosticType unpaired_events{"unpaired_events", "Unpaired events", note};
inline constexpr DiagnosticType zones_without_a_time{"zones_without_a_time", "Zones without a time", loss};

}  // namespace frametap::inline model::diagnostics
