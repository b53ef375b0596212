#include "collect/finding_words.h"

namespace frametap::inline collect {

Wording wording_of(Finding finding) {
  using enum Diagnostic::Kind;
  switch (finding) {
    case Finding::static_program:
      return {"Static program", gap,
              "{subjects} is statically linked, so the recorder cannot be loaded into it. Link it dynamically."};
    case Finding::program_32_bit:
      return {"32-bit program", gap,
              "{subjects} is a 32-bit program, so neither it nor its children can be recorded. Use a 64-bit build."};
    case Finding::foreign_program:
      return {"Foreign program", gap,
              "{subjects} is built for another processor or C library, so the recorder cannot be loaded into it. "
              "Use a build for this machine and glibc."};
    case Finding::privileged_program:
      return {
          "Setuid program", gap,
          "{subjects} is setuid, setgid or has file capabilities, so the system will not load the recorder into it. "
          "Profile a plain copy of it, with `sudo frametap profile` if it needs root."};
    case Finding::cleared_environment:
      return {"Cleared environment", gap,
              "{subjects} was started with an environment that lacks FRAMETAP_CHANNEL, or without LD_PRELOAD where the "
              "recorder could not be put back, so it was not recorded. Pass both on, or profile it directly."};
    case Finding::other_frametap:
      return {"Other frametap", gap,
              "{subjects} was started by another frametap inside this one, and is in that one's capture. A program "
              "can be in only one, so use one `frametap profile`."};
    case Finding::out_of_reach:
      return {"Out of reach", gap,
              "{subjects} was started in namespaces from which it cannot reach frametap, so it was not recorded. "
              "Run frametap inside them, or let them share the network."};
    case Finding::sandboxed:
      return {"Seccomp filter", gap,
              "{subjects} asked to restrict its own system calls, which could have got it killed for the recorder's, "
              "so it was not recorded from then on. Turn its sandbox off, or take the risk with "
              "-e FRAMETAP_SECCOMP=record."};
    case Finding::left_running:
      return {"Left running", gap,
              "{subjects} was still running when recording ended. With --wait all, or wait = \"all\" in frametap.toml, "
              "frametap waits for it."};
    case Finding::isolated_library:
      return {
          "Isolated library", gap,
          "{subjects} was opened with RTLD_DEEPBIND or dlmopen, so the calls that it makes itself pass the recorder "
          "by. Open it with a plain dlopen to record them."};
    case Finding::recorder_not_loaded:
      return {"Recorder not loaded", gap,
              "the recorder never started in {subjects}. Check that the program starts at all, and that no sandbox "
              "hides frametap's files from it."};
    case Finding::missing_function:
      return {"Missing function", note,
              "The app called {subjects}, which no loaded library defines, so the call did nothing. Link the library "
              "that has it."};
    case Finding::unknown_function:
      return {"Unknown function", note,
              "The app looked up {subjects}, not in the registries that frametap was built from. Any calls to these "
              "went unrecorded."};
    case Finding::out_of_stubs:
      return {
          "Too many GL libraries", loss,
          "The app looked up {subjects} in so many libraries that frametap ran out of entry points ({count} in all). "
          "Calls through those pointers are not recorded. Profile a run that loads fewer."};
    case Finding::failed_present:
      return {"Failed presents", note, "{subjects} returned an error ({count} in all). Such a call ends no frame."};
    case Finding::window_not_reached:
      return {"Window not reached", gap,
              "the app ended before recording began. Lower --delay or --skip-frames, if it made any frames."};
    case Finding::frames_not_reached:
      return {too_few_frames, note,
              "Recording ended before any one surface had the frames that --num-frames asked for."};
    case Finding::unfinished_frame:
      return {"Unfinished frame", loss,
              "After its last frame, the app made none for {subjects}. It has hung, or was waiting for input. The "
              "summary and "
              "frame_slow count that as one more frame; the other reports have only the frames that ended."};
    case Finding::frameless_end:
      return {"Slow to end", note,
              "After its last frame, the app went on for {subjects}. That is taken for its shutdown, and is in no "
              "frame figure."};
    case Finding::stopped:
      return {"App stopped", loss,
              "The app was stopped ({count} in all), as by Ctrl-Z, a debugger or a paused machine. The times of the "
              "frames and calls that were in progress include that, and their GPU time is n/a."};
    case Finding::collector_behind:
      return {"Waits for frametap", note,
              "The app had to wait for frametap to store its calls ({count} in all); Overhead includes the waits. "
              "Leave frametap a free core and a fast disk."};
    case Finding::clock_stepped:
      return {"Clock stepped", loss,
              "The clock stepped during some calls ({count} in all), which are counted with no duration. "
              "Profile again with FRAMETAP_CLOCK=monotonic."};
    case Finding::too_many_threads:
      return {"Too many threads", loss,
              "Events were lost ({count} in all) because more than {max_threads} threads were recording at once. "
              "With --trace opengl,vulkan, only threads that make graphics calls count."};
    case Finding::no_address_space:
      return {"Out of address space", loss,
              "A process had no address space left for frametap's buffers, so some of its calls or names may be "
              "missing. Raise its `ulimit -v` by a few megabytes."};
    case Finding::memory_overwritten:
      return {"Recording overwritten", loss,
              "The app wrote over the recorder's memory, so recording stopped there. Check the app for stray writes."};
    case Finding::write_failed:
      return {
          "Write failed", loss,
          "The capture could not be written to its end ({subjects}), so the later events are lost. Make room on the "
          "disk, or choose another with --output."};
    case Finding::marker_not_seen:
      return {unseen_marker, note,
              "The app made no call, and ended no range, named {subjects} `frametap stats` lists the "
              "names that it used."};
    case Finding::unmatched_pop:
      return {"Unmatched pops", note, "{subjects} was called with no range open ({count} in all), and ended none."};
    case Finding::ranges_too_deep:
      return {"Ranges too deep", loss,
              "Debug groups or labels nested more than 64 deep are not recorded ({count} in all). Check that each push "
              "has its pop."};
    case Finding::too_many_ranges:
      return {
          "Too many range names", note,
          "The app used more than 20,000 names for its debug groups and labels. Ranges with further names are counted "
          "together, as (other ranges). Keep numbers out of the names."};
    case Finding::annotations_left_open:
      return {"Ranges left open", note,
              "A process exited inside a zone or an NVTX range ({count} in all). That one has no end, so it is not "
              "counted. Those inside it are."};
    case Finding::annotations_too_deep:
      return {"Too many open ranges", loss,
              "A thread had more than 1,024 nested zones or NVTX ranges open, or more than 16,384 that it had started. "
              "The rest ({count} in all) are not recorded. Check that each is ended."};
    case Finding::too_many_annotations:
      return {"Too many annotation names", note,
              "The app used more than 100,000 names, or 12 MB of them, for its zones, NVTX ranges and counters. "
              "Further ones are counted together, as (other names). Keep numbers out of the names."};
    case Finding::counter_not_finite:
      return {"Counter not a number", note,
              "Counters were set to infinity or NaN ({count} in all). Those values are left out."};
    case Finding::no_python:
      return {"No Python", note,
              "--enable-python-profiling found no interpreter to profile. It needs CPython 3.8 or later, with its "
              "functions exported and a standard stream open."};
    case Finding::python_too_deep:
      return {"Python recursion too deep", note,
              "Python calls were nested more than 200 deep, or took a quarter of their thread's stack ({count} in "
              "all). Until such a call returned, no further function of any thread was a zone, so that the app would "
              "not run out of stack."};
    case Finding::second_python:
      return {"Second Python", note,
              "a process loaded another CPython ({subjects}) while its first was running. Only the first has zones."};
    case Finding::capture_range_not_seen:
      return {"Capture range not seen", gap,
              "the app never began a range named '{subjects}', so nothing was recorded. Profile without "
              "--capture-range: nvtx_sum lists the names. For a range in a domain, write NAME@DOMAIN or NAME@*. "
              "Tracy's zones do not count."};
    case Finding::other_nvtx_tool:
      return {"Other NVTX tool", note,
              "NVTX_INJECTION64_PATH names {subjects}, which gets the app's NVTX ranges in frametap's place. Unset it "
              "to record them."};
    case Finding::unknown_format:
      return {"Unknown texture format", note,
              "The size of a texel in the format {subjects} is not known, and is taken to be 4 bytes."};
    case Finding::no_gpu_timer:
      return {"No GPU timer", note,
              "A context {subjects}, so its GPU time is not measured. A newer driver may offer timestamp queries."};
    case Finding::rough_gpu_clock:
      return {"Rough GPU clock", note,
              "A GPU's clock cannot be read directly, as on GLES 2, or on Vulkan without calibrated timestamps. Its "
              "durations are as the driver gives "
              "them, and its work may be placed too early on the timeline."};
    case Finding::added_flush:
      return {"Flushes added", note,
              "The app left GPU work unflushed for over 100 ms, as it does if it only swaps a pbuffer. Asking for its "
              "time made the driver flush it ({count} in all), so it may have run sooner than it would have. --gpu "
              "none avoids that."};
    case Finding::gpu_disjoint:
      return {"GPU clock disjoint", note,
              "The GPU's clock jumped or changed speed, so the batches that were then in flight ({count} in all) are "
              "not measured, nor are their frames. Fixing the GPU's frequency makes this rarer."};
    case Finding::gpu_implausible:
      return {"GPU timestamps wrong", note,
              "The driver gave timestamps that were zero, ran backwards, or lay before their work or in the future. "
              "Those batches ({count} in all) are not measured, nor are their frames."};
    case Finding::gpu_too_many:
      return {
          "Too much GPU work in flight", note,
          "The GPU was so far behind, or the app flushed so seldom, that frametap ran out of queries. Those batches "
          "({count} in all) are not measured, nor are their frames. Flush once a frame, or use a coarser --gpu."};
    case Finding::gpu_interrupted:
      return {"GPU timing interrupted", note,
              "The app took a query name that frametap was using, or ended a frame inside a display list or a glBegin. "
              "The batches then in flight ({count} in all) are not measured, nor are their frames."};
    case Finding::gpu_waited_for_flip:
      return {gpu_waited_for_display, note,
              "The GPU seems to have waited for a refresh at a frame's first work on the window, and the display does "
              "not tell when its "
              "refreshes are. Those batches ({count} in all) are not measured, nor are their frames. If that is most "
              "of them, "
              "clear the window before the first draw, or set the swap interval to 0."};
    case Finding::gpu_sampled:
      return {
          "GPU time sampled", note,
          "The driver answers each query from a thread of its own, so timing every frame would have slowed the app. "
          "Some batches ({count} in all) are not measured, nor are their frames. --gpu frame needs fewer queries."};
    case Finding::gpu_context_lost:
      return {"Context lost", note,
              "A context was lost, as after a GPU reset. Its batches from then on ({count} in all) are not measured."};
    case Finding::no_vulkan_driver:
      return {"No Vulkan driver", note,
              "The app links or looked for the Vulkan loader, but loaded no driver. If it was to draw with Vulkan, the "
              "loader (libvulkan.so.1) or a driver for this GPU may be missing: see whether vulkaninfo runs."};
    case Finding::no_vulkan_instance:
      return {"No Vulkan instance", note,
              "The app loaded a Vulkan driver, but made no instance through frametap's layer, so no Vulkan was "
              "measured. It may have given up before that, gone to the driver without the loader, or been started with "
              "FRAMETAP_NO_VULKAN_LAYER or without frametap's XDG_DATA_DIRS. VK_LOADER_DEBUG=layer shows what the "
              "loader finds."};
    case Finding::newer_vulkan_function:
      return {"Newer Vulkan function", note,
              "The device has {subjects}, not in the Vulkan registry that frametap was built from. Any calls to "
              "these went straight to the driver, and any GPU work of theirs is sure to count only towards its "
              "submission."};
    case Finding::layer_above:
      return {"Layer above frametap", note,
              "The Vulkan layer {subjects} is between the app and frametap's, so any calls and GPU work of its own "
              "count as the app's. FRAMETAP_VULKAN_LAYER=first puts frametap's above it."};
    case Finding::untimed_queue:
      return {
          "Queue not timed", note,
          "A Vulkan queue {subjects}, so its work is not measured, and frames that have such work have no GPU time."};
    case Finding::untimed_transfers:
      return {"Transfers not timed", note,
              "A Vulkan queue that neither draws nor computes {subjects}, so its work is left out of the GPU time."};
    case Finding::untimed_edges:
      return {untimed_labels, note,
              "Labels, passes or calls ({count} in all) have no GPU time of their own, though their frames do: "
              "{subjects}."};
    case Finding::out_of_queries:
      return {
          "Out of queries", note,
          "The driver gave frametap no more queries or memory, or a queue had over 1,024 submissions in flight. Those "
          "submissions ({count} in all) are not measured, nor are their frames. A coarser --gpu needs fewer queries."};
    case Finding::device_lost:
      return {"Device lost", note,
              "A Vulkan device was lost, as after a GPU reset. The work that it had in flight, and all that followed, "
              "is not measured."};
    case Finding::costly_timestamps:
      return {"Costly timestamps", note,
              "On lavapipe each timestamp is a flush of about 0.1 ms, and this app has little work between two. Its "
              "GPU times and frame times are too long by that, and Overhead leaves it out. --gpu frame takes fewer, "
              "and --gpu none shows the app's own pace."};
    case Finding::display_unreachable:
      return {"Display not asked", note, "The refresh rate or the display times may be missing: {subjects}."};
    case Finding::display_clock:
      return {"Display clock", note,
              "The display gave times that are not on this machine's clock ({count} in all), as a remote one does. "
              "They are left out."};
    case Finding::no_scheduler_statistics:
      return {"No scheduler statistics", note,
              "/proc has no schedstat for this process's threads, so a wait for a CPU after a wake-up counts as "
              "blocked. Without perf's records, only threads that make blocking graphics calls have states. It takes a "
              "kernel with CONFIG_SCHED_INFO, and the /proc of this PID namespace."};
    case Finding::other_pid_namespace:
      return {"Other PID namespace", note,
              "{subjects} runs where frametap cannot look its threads up, so only those that make blocking graphics "
              "calls have states. Run frametap inside that namespace for the rest."};
    case Finding::switches_lost:
      return {"Context switches lost", loss,
              "The kernel dropped records of context switches ({count} in all), so some thread states are wrong. "
              "Profile again with FRAMETAP_THREAD_STATES=schedstat."};
    case Finding::unmarked_calls:
      return {"Calls without states", note,
              "Blocking graphics calls came faster than 5,000 a second, and the rest ({count} in all) were not looked "
              "into. In thread_state_sum they count towards their thread's row alone."};
    case Finding::output_not_seen:
      return {"Output not seen", gap,
              "the app never printed '{subjects}', so nothing was recorded. Check the text and its case, and that it "
              "goes to the app's standard output or error, not only to a log file."};
    case Finding::stop_text_not_seen:
      return {unseen_stop_text, note,
              "The app did not print '{subjects}' once recording had begun, so the recording ran until the app ended. "
              "Check the text and its case, and that it goes to the app's standard output or error."};
    case Finding::child_not_seen:
      return {"Child not seen", gap,
              "No program named {subjects} was started, so --child-args added nothing. NAME is the file's name without "
              "its folder. For a script that is given to an interpreter, it is the interpreter's."};
    case Finding::tracy_not_listening:
      return {"Tracy not listening", gap,
              "the Tracy client in {subjects} never listened, so its zones are missing. The program may have died in "
              "its first 0.2 s, "
              "or its TRACY_PORT, or all the ports from 8086 to 8105, may be taken."};
    case Finding::tracy_not_reached:
      return {"Tracy not reached", gap, "{subjects}. Its zones are missing."};
    case Finding::tracy_version:
      return {"Tracy version", gap,
              "{subjects}, and frametap reads protocols 63 to 82 (Tracy 0.9 to 0.14). Its zones are missing."};
    case Finding::tracy_cut:
      return {"Tracy stream cut", loss,
              "{subjects} ended without shutting Tracy down, as on a signal. The zones that it had not yet sent, "
              "normally those of its last 10 ms, are missing."};
    case Finding::tracy_damaged:
      return {"Tracy stream damaged", loss,
              "{subjects} sent data that its version of Tracy does not have, so its later zones are missing. It may "
              "have a changed Tracy, or be past a limit on names, threads or depth."};
    case Finding::tracy_open_zones:
      return {"Zones left open", note,
              "Tracy zones that never ended ({count} in all) are not counted. Those inside them are."};
    case Finding::tracy_clock:
      return {"Tracy's clock", note,
              "The Tracy client in {subjects} has a clock that frametap cannot read. Its durations are right, but its "
              "zones may be some milliseconds off against the calls."};
  }
  return {};
}

}  // namespace frametap::inline collect
