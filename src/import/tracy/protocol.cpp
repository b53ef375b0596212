#include "import/tracy/protocol.h"

namespace frametap::tracy {
namespace {

using enum Action;

struct Row {
  EventKind kind;
  std::uint32_t first = oldest_protocol;
  std::uint32_t last = newest_protocol;
};

/// An event's number is its place among the rows that hold for a version. The comments have Tracy's names.
constexpr Row rows[] = {
    {{zone_text, 1}},                 // ZoneText
    {{none, 1}},                      // ZoneName
    {{message, 9}, 63, 76},           // Message
    {{message, 10}, 77},              // Message
    {{message, 12}, 63, 76},          // MessageColor
    {{message, 13}, 77},              // MessageColor
    {{message, 9}, 63, 76},           // MessageCallstack
    {{message, 10}, 77},              // MessageCallstack
    {{message, 12}, 63, 76},          // MessageColorCallstack
    {{message, 13}, 77},              // MessageColorCallstack
    {{none, 9}},                      // MessageAppInfo
    {{begin_named_zone, 9}},          // ZoneBeginAllocSrcLoc
    {{begin_named_zone, 9}},          // ZoneBeginAllocSrcLocCallstack
    {{none, 1}},                      // CallstackSerial
    {{none, 1}},                      // Callstack
    {{none, 1}},                      // CallstackAlloc
    {{none, 13}},                     // CallstackSample
    {{none, 9}, 78},                  // CallstackSample32
    {{none, 7}, 78},                  // CallstackSample16
    {{none, 13}},                     // CallstackSampleContextSwitch
    {{none, 9}, 78},                  // CallstackSampleContextSwitch32
    {{none, 7}, 78},                  // CallstackSampleContextSwitch16
    {{none, 10}},                     // FrameImage
    {{begin_zone, 17}},               // ZoneBegin
    {{begin_zone_32, 13}, 78},        // ZoneBegin32
    {{begin_zone_16, 11}, 78},        // ZoneBegin16
    {{begin_zone, 17}},               // ZoneBeginCallstack
    {{begin_zone_32, 13}, 78},        // ZoneBeginCallstack32
    {{begin_zone_16, 11}, 78},        // ZoneBeginCallstack16
    {{end_zone, 9}},                  // ZoneEnd
    {{end_zone_32, 5}, 78},           // ZoneEnd32
    {{end_zone_16, 3}, 78},           // ZoneEnd16
    {{serial_time, 17, 8}},           // LockWait
    {{serial_time, 17, 8}},           // LockObtain
    {{serial_time, 13, 4}},           // LockRelease
    {{serial_time, 17, 8}},           // LockSharedWait
    {{serial_time, 17, 8}},           // LockSharedObtain
    {{serial_time, 17, 4}},           // LockSharedRelease
    {{none, 5}},                      // LockName
    {{allocate, 27}},                 // MemAlloc
    {{allocate_in_pool, 27}},         // MemAllocNamed
    {{release, 21}},                  // MemFree
    {{release_in_pool, 21}},          // MemFreeNamed
    {{allocate, 27}},                 // MemAllocCallstack
    {{allocate_in_pool, 27}},         // MemAllocCallstackNamed
    {{release, 21}},                  // MemFreeCallstack
    {{release_in_pool, 21}},          // MemFreeCallstackNamed
    {{empty_pool, 21}, 72},           // MemDiscard
    {{empty_pool, 21}, 72},           // MemDiscardCallstack
    {{begin_gpu_zone, 24}},           // GpuZoneBegin
    {{begin_gpu_zone, 24}},           // GpuZoneBeginCallstack
    {{begin_named_gpu_zone, 16}},     // GpuZoneBeginAllocSrcLoc
    {{begin_named_gpu_zone, 16}},     // GpuZoneBeginAllocSrcLocCallstack
    {{end_gpu_zone, 16}},             // GpuZoneEnd
    {{begin_gpu_zone, 24, 1}},        // GpuZoneBeginSerial
    {{begin_gpu_zone, 24, 1}},        // GpuZoneBeginCallstackSerial
    {{begin_named_gpu_zone, 16, 1}},  // GpuZoneBeginAllocSrcLocSerial
    {{begin_named_gpu_zone, 16, 1}},  // GpuZoneBeginAllocSrcLocCallstackSerial
    {{end_gpu_zone, 16, 1}},          // GpuZoneEndSerial
    {{plot_integer, 25}},             // PlotDataInt
    {{plot_float, 21}},               // PlotDataFloat
    {{plot_double, 25}},              // PlotDataDouble
    {{none, 20}, 63, 72},             // ContextSwitch
    {{none, 23}, 73},                 // ContextSwitch
    {{none, 13}, 63, 72},             // ThreadWakeup
    {{none, 16}, 73},                 // ThreadWakeup
    {{gpu_time, 12}},                 // GpuTime
    {{name_gpu, 2}},                  // GpuContextName
    {{none, 10}, 76},                 // GpuAnnotationName
    {{none, 10}},                     // CallstackFrameSize
    {{none, 13}},                     // SymbolInformation
    {{none, 1}},                      // ExternalNameMetadata
    {{none, 1}},                      // SymbolCodeMetadata
    {{none, 1}},                      // SourceCodeMetadata
    {{enter_fiber, 21}, 63, 67},      // FiberEnter
    {{enter_fiber, 25}, 68},          // FiberEnter
    {{leave_fiber, 13}},              // FiberLeave
    {{thread_time, 13}, 81, 81},      // SectionEnter
    {{thread_time, 15}, 82},          // SectionEnter
    {{thread_time, 13}, 81},          // SectionLeave
    {{none, 3}, 82},                  // SectionSetup
    {{say_goodbye, 1}},               // Terminate
    {{none, 1}},                      // KeepAlive
    {{switch_thread, 5}},             // ThreadContext
    {{calibrate_gpu, 26}},            // GpuCalibration
    {{synchronize_gpu, 18}, 65},      // GpuTimeSync
    {{none, 1}},                      // Crash
    {{none, 17}},                     // CrashReport
    {{none, 5}},                      // ZoneValidation
    {{none, 4}},                      // ZoneColor
    {{zone_value, 9}},                // ZoneValue
    {{mark_frame, 17}},               // FrameMarkMsg
    {{begin_frame, 17}},              // FrameMarkMsgStart
    {{end_frame, 17}},                // FrameMarkMsgEnd
    {{none, 13}},                     // FrameVsync
    {{answer_location, 32}},          // SourceLocation
    {{use_location, 22, 12}},         // LockAnnounce
    {{none, 13}},                     // LockTerminate
    {{use_location, 17, 8}},          // LockMark
    {{literal_message, 17, 8}},       // MessageLiteral
    {{literal_message, 20, 11}},      // MessageLiteralColor
    {{literal_message, 17, 8}},       // MessageLiteralCallstack
    {{literal_message, 20, 11}},      // MessageLiteralColorCallstack
    {{new_gpu, 28}},                  // GpuNewContext
    {{none, 17}},                     // CallstackFrame
    {{cpu_load, 13}},                 // SysTimeReport
    {{none, 25}, 64},                 // SysPowerReport
    {{none, 17}},                     // TidToPid
    {{none, 17}},                     // HwSampleCpuCycle
    {{none, 17}},                     // HwSampleInstructionRetired
    {{none, 17}},                     // HwSampleCacheReference
    {{none, 17}},                     // HwSampleCacheMiss
    {{none, 17}},                     // HwSampleBranchRetired
    {{none, 17}},                     // HwSampleBranchMiss
    {{none, 16}},                     // PlotConfig
    {{none, 18}},                     // ParamSetup
    {{none, 1}},                      // AckServerQueryNoop
    {{none, 5}},                      // AckSourceCodeNotAvailable
    {{none, 1}},                      // AckSymbolCodeNotAvailable
    {{none, 13}, 63, 68},             // CpuTopology
    {{none, 17}, 69},                 // CpuTopology
    {{text_16, 1}},                   // SingleStringData
    {{other_text_16, 1}},             // SecondStringData
    {{text_8, 1}, 80},                // SingleStringData8
    {{other_text_8, 1}, 80},          // SecondStringData8
    {{choose_pool, 9}},               // MemNamePayload
    {{none, 9}, 67},                  // ThreadGroupHint
    {{none, 24}, 76},                 // GpuZoneAnnotation
    {{answer_string, 9}},             // StringData
    {{answer_thread, 9}},             // ThreadName
    {{answer_plot, 9}},               // PlotName
    {{location_payload, 9}},          // SourceLocationPayload
    {{payload_16, 9}},                // CallstackPayload
    {{payload_16, 9}},                // CallstackAllocPayload
    {{answer_frame_set, 9}},          // FrameName
    {{payload_32, 9}},                // FrameImageData
    {{payload_16, 9}},                // ExternalName
    {{payload_16, 9}},                // ExternalThreadName
    {{payload_32, 9}},                // SymbolCode
    {{payload_32, 9}},                // SourceCode
    {{answer_fiber, 9}},              // FiberName
};

}  // namespace

Protocol::Protocol(std::uint32_t version)
    : welcome_bytes(version < 75 ? 1178 : 1170),
      has_short_times(version >= 78),
      has_short_texts(version >= 80),
      has_tagged_texts(version >= 77) {
  std::size_t number = 0;
  for (const Row& row : rows) {
    if (version >= row.first && version <= row.last) events[number++] = row.kind;
  }
}

}  // namespace frametap::tracy
