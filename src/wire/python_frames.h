// Walks the frames of a CPython thread, from inside its process or from outside. The interpreter may be in the middle
// of changing them, so every read may fail, and every code object's type is checked.
#pragma once

#include <cstddef>
#include <cstdint>

namespace frametap::wire {

/// Offsets of members, from the headers of each release.
struct PythonLayout {
  std::uint8_t minor_version;
  /// In PyThreadState. Where a member does not exist, its offset is 0.
  std::uint8_t thread_id, native_thread_id, c_frame, top_frame;
  /// In the C frame, which each native call of the interpreter has on its stack up to 3.12.
  std::uint8_t c_frame_previous, c_frame_top;
  /// In a frame. `entry` is the flag is_entry in 3.11, and `owner` from then on.
  std::uint8_t code, previous, instruction, entry;
  /// In a code object.
  std::uint8_t name, file, line_table, first_line, bytecode;
  std::uint8_t ascii_text, other_text;  ///< In a compact string.
};

inline constexpr PythonLayout python_layouts[] = {
    {10, 176, 0, 48, 24, 8, 0, 32, 24, 96, 0, 112, 104, 120, 40, 0, 48, 72},
    {11, 152, 160, 56, 0, 16, 8, 32, 48, 56, 68, 128, 112, 136, 72, 184, 48, 72},
    {12, 136, 144, 56, 0, 8, 0, 0, 8, 56, 70, 128, 112, 136, 68, 192, 40, 56},
    {13, 152, 160, 0, 72, 0, 0, 0, 8, 56, 70, 128, 112, 136, 68, 200, 40, 56},
    {14, 152, 160, 0, 72, 0, 0, 0, 8, 56, 74, 128, 112, 136, 68, 208, 40, 56},
};

/// Null for a release that is not known.
constexpr const PythonLayout* python_layout(std::uint64_t minor_version) {
  for (const PythonLayout& layout : python_layouts) {
    if (layout.minor_version == minor_version) return &layout;
  }
  return nullptr;
}

/// The start of a structure of the interpreter's.
template <std::size_t Size>
struct PythonBytes {
  alignas(8) unsigned char bytes[Size];

  template <class T = std::uint64_t>
  [[nodiscard]] T at(std::size_t offset) const {
    T value;
    __builtin_memcpy(&value, bytes + offset, sizeof value);
    return value;
  }
};
using PythonThreadBytes = PythonBytes<184>;
using PythonCodeBytes = PythonBytes<144>;

struct PythonFrame {
  /// Deeper stacks are cut.
  static constexpr std::uint32_t most = 200;

  std::uint64_t code = 0;
  std::int64_t instruction = 0;  ///< An index into the bytecode, which is negative before its start.
  /// On the outermost of the frames that one native call of the interpreter runs, an address in that call's stack
  /// frame.
  std::uint64_t marker = 0;
  /// From the code object. They tell it from a later one at its address. `name` is 0 if it is no code object.
  std::uint64_t name = 0, file = 0, line_table = 0;
  std::int64_t first_line = 0;

  void describe(const PythonLayout& layout, std::uint64_t code_type, const PythonCodeBytes& object) {
    constexpr std::size_t type = 8;
    name = object.at(type) == code_type ? object.at(layout.name) : 0;
    file = object.at(layout.file), line_table = object.at(layout.line_table);
    first_line = object.at<std::int32_t>(layout.first_line);
  }
};

/// Fills in up to `room` frames, innermost first and not yet described, and returns their number. With no `frames`, it
/// only counts. `read(address, to, size)` returns false if it fails.
template <class Read>
std::uint32_t walk_python_frames(const PythonLayout& layout, const PythonThreadBytes& thread, Read& read,
                                 PythonFrame* frames, std::uint32_t room) {
  const auto word_at = [&read](std::uint64_t address) {
    std::uint64_t word = 0;
    return address > 4096 && read(address, &word, sizeof word) ? word : 0;
  };
  std::uint64_t c_frame = layout.c_frame != 0 ? thread.at(layout.c_frame) : 0;
  std::uint64_t address = layout.top_frame != 0 ? thread.at(layout.top_frame) : word_at(c_frame + layout.c_frame_top);
  const std::size_t frame_size = layout.minor_version == 10 ? 104 : 80;
  std::uint32_t count = 0;
  PythonBytes<104> frame;
  for (std::uint32_t steps = 0; address != 0 && steps < 2 * room + 2 && read(address, frame.bytes, frame_size);
       ++steps) {
    // From 3.12 on, a native call of the interpreter puts a frame of its own on its stack.
    constexpr std::uint8_t first_native_owner = 3;
    if (layout.minor_version >= 12 && frame.at<std::uint8_t>(layout.entry) >= first_native_owner) {
      if (frames != nullptr && count > 0 && frames[count - 1].marker == 0) frames[count - 1].marker = address;
    } else if (count == room) {
      break;
    } else if (++count; frames != nullptr) {
      PythonFrame& out = frames[count - 1];
      out.code = frame.at(layout.code) & ~std::uint64_t{7};  // 3.14 has flags in the low bits.
      out.instruction = layout.minor_version == 10
                            ? frame.at<std::int32_t>(layout.instruction)
                            : static_cast<std::int64_t>(frame.at(layout.instruction) - out.code - layout.bytecode) / 2;
      const bool is_entry =
          layout.minor_version == 10 || (layout.minor_version == 11 && frame.at<std::uint8_t>(layout.entry) != 0);
      out.marker = is_entry ? c_frame : 0;
      if (is_entry) c_frame = word_at(c_frame + layout.c_frame_previous);
    }
    address = frame.at(layout.previous);
  }
  return count;
}

}  // namespace frametap::wire
