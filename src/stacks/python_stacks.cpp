#include "stacks/python_stacks.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include "stacks/byte_reader.h"
#include "system/other_memory.h"

namespace frametap::stacks {
namespace {

using namespace std::chrono_literals;
using wire::PythonFrame;

/// Frames that are read within this time of a sample are taken to be the sample's.
constexpr Nanoseconds in_time = 400us;
/// What is kept for a process starts afresh beyond this many code objects or threads.
constexpr std::size_t most_kept = 50'000;

/// A thread's frames mostly lie near each other, so each read fetches a page. Single words are on the native stack, and
/// have a page of their own.
class Window {
 public:
  explicit Window(std::int64_t pid) : pid_(pid) {}

  bool operator()(std::uint64_t address, void* to, std::size_t size) {
    Page& page = pages_[size <= sizeof address ? 1 : 0];
    const auto holds = [&] { return address - page.begin <= page.size && size <= page.size - (address - page.begin); };
    if (!holds()) {
      page.begin = address / 4096 * 4096;
      page.size = read_other_memory(pid_, page.begin, page.bytes.data(), std::max(4096UL, address - page.begin + size));
      if (!holds()) return false;
    }
    std::memcpy(to, &page.bytes[address - page.begin], size);
    return true;
  }

 private:
  struct Page {
    std::uint64_t begin = 0, size = 0;
    std::array<std::uint8_t, 4096 + 256> bytes;
  };

  std::int64_t pid_;
  Page pages_[2];
};

bool is_same_code(const PythonFrame& a, const PythonFrame& b) {
  return std::tie(a.code, a.name, a.file, a.line_table, a.first_line) ==
         std::tie(b.code, b.name, b.file, b.line_table, b.first_line);
}

struct SharedCallers {
  std::size_t first_skips = 0, second_skips = 0;  ///< The outermost frames of each stack that the other did not reach.
  std::size_t count = 0;
};

/// Stacks that are too deep to be read whole end at different callers, so they are tried at several offsets.
SharedCallers shared_callers(std::span<const PythonFrame> first, std::span<const PythonFrame> second) {
  const std::ptrdiff_t reach = first.size() == PythonFrame::most && second.size() == PythonFrame::most ? 16 : 0;
  SharedCallers best;
  for (std::ptrdiff_t offset = -reach; offset <= reach; ++offset) {
    const std::ptrdiff_t in_first = std::max(offset, 0L), in_second = std::max(-offset, 0L);
    const auto from = first.rbegin() + in_first;
    const auto end = std::mismatch(from, first.rend(), second.rbegin() + in_second, second.rend(), is_same_code).first;
    if (const auto count = static_cast<std::size_t>(end - from); count > best.count)
      best = {static_cast<std::size_t>(in_first), static_cast<std::size_t>(in_second), count};
  }
  return best;
}

void append_utf8(std::uint32_t point, std::string& text) {
  // Python keeps the bytes of a file name that are not UTF-8 as these surrogates.
  if (point < 0x80 || (point >= 0xDC80 && point <= 0xDCFF)) return text.push_back(static_cast<char>(point));
  const int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>(0xFF80 >> following | point >> 6 * following));
  for (int left = following; left-- > 0;) text.push_back(static_cast<char>(0x80 | (point >> 6 * left & 0x3F)));
}

}  // namespace

Place& PythonLines::place_of(const std::string& function, const std::string& file, std::uint32_t line) {
  Place*& place = places_[{function, file, line}];
  if (place == nullptr) {
    place = &module_.place_at(places_.size());
    place->name = {.function = function, .file = file, .line = line};
  }
  return *place;
}

std::uint32_t python_line(int minor_version, Bytes table, std::int64_t first_line, std::int64_t instruction) {
  std::int64_t line = first_line, reached = 0;
  for (ByteReader in(table); instruction >= 0 && !in.rest().empty();) {
    const std::uint8_t first = in.fixed();
    bool has_line = true;
    if (minor_version == 10) {
      // Pairs of steps, in bytes of code and in lines.
      const auto step = in.fixed<std::int8_t>();
      has_line = step != INT8_MIN;
      line += has_line ? step : 0;
      reached += first / 2;
    } else {
      // An entry starts with a byte that has its top bit set, its form and its length.
      const int form = first >> 3 & 15;
      has_line = form != 15;
      reached += (first & 7) + 1;
      if (form >= 10 && form <= 12) line += form - 10;
      if (form == 13 || form == 14) {
        std::int64_t step = 0;
        for (int shift = 0, byte = 0x40; (byte & 0x40) != 0 && shift < 30; shift += 6)
          byte = in.fixed(), step |= std::int64_t{byte & 0x3F} << shift;
        line += step % 2 != 0 ? -(step / 2) : step / 2;
      }
      while (!in.rest().empty() && in.rest().front() < 0x80) in.fixed();
    }
    if (instruction < reached) return has_line ? static_cast<std::uint32_t>(line) : 0;
  }
  return instruction < 0 ? static_cast<std::uint32_t>(first_line) : 0;
}

bool PythonStacks::find_state(std::int64_t tid, std::uint64_t pthread, Nanoseconds now, PythonThread& thread,
                              wire::PythonThreadBytes& bytes) {
  const auto is_its = [&] {
    return pthread != 0 ? bytes.at(layout_.thread_id) == pthread
                        : layout_.native_thread_id != 0 && bytes.at<std::int64_t>(layout_.native_thread_id) == tid;
  };
  if (thread.state != 0 && read_other_memory(pid_, thread.state, bytes) && is_its()) return true;
  thread.state = 0;
  if (now < thread.next_search) return false;
  // The states are in a list, whose first two words point both ways.
  std::int64_t steps = 0;
  for (const std::size_t link : {0, 8}) {
    for (std::uint64_t state = note_.thread_state; state != 0 && ++steps < 4096; state = bytes.at(link)) {
      if (!read_other_memory(pid_, state, bytes)) {
        was_refused_ = errno == EPERM;
        break;
      }
      if (is_its()) return thread.state = state, true;
    }
  }
  // Most such threads never run Python.
  thread.next_search = now + 10ms + steps * 1ms;
  return false;
}

void PythonStacks::describe(std::span<PythonFrame> frames) const {
  std::vector<std::uint64_t> codes;
  for (const PythonFrame& frame : frames) {
    if (std::ranges::find(codes, frame.code) == codes.end()) codes.push_back(frame.code);
  }
  std::vector<wire::PythonCodeBytes> objects(codes.size());
  std::vector<iovec> there;
  for (const std::uint64_t code : codes) there.push_back({reinterpret_cast<void*>(code), sizeof objects[0]});
  const iovec here{objects.data(), objects.size() * sizeof objects[0]};
  process_vm_readv(static_cast<pid_t>(pid_), &here, 1, there.data(), there.size(), 0);
  for (PythonFrame& frame : frames)
    frame.describe(layout_, note_.code_type, objects[std::ranges::find(codes, frame.code) - codes.begin()]);
}

std::span<const PythonFrame> PythonStacks::read(std::int64_t tid, std::uint64_t pthread, Nanoseconds now,
                                                Nanoseconds age) {
  if (threads_.size() > most_kept) threads_.clear();
  PythonThread& thread = threads_[tid];
  wire::PythonThreadBytes state{};
  if (!find_state(tid, pthread, now, thread, state)) return {};
  Window memory(pid_);
  const std::span frames =
      std::span(frames_).first(walk_python_frames(layout_, state, memory, frames_.data(), PythonFrame::most));
  if (!frames.empty()) describe(frames);
  // A sample that has waited is held against a look from before it. A look is kept until the samples have passed it.
  if (now - age > thread.looked_at) {
    thread.earlier.swap(thread.latest);
    thread.latest.assign(frames.begin(), frames.end());
    thread.looked_at = now;
  }
  if (age <= in_time) return frames;
  const auto [now_from, then_from, count] = shared_callers(frames, thread.earlier);
  // A function that has moved on meanwhile has no line.
  for (std::size_t outer = 1; outer <= count; ++outer) {
    PythonFrame& frame = frames[frames.size() - now_from - outer];
    if (frame.instruction != thread.earlier[thread.earlier.size() - then_from - outer].instruction)
      frame.instruction = INT64_MAX;
  }
  return frames.last(now_from + count);
}

std::string PythonStacks::read_text(std::uint64_t address) const {
  wire::PythonBytes<40> header{};
  if (!read_other_memory(pid_, address, header)) return "";
  const std::uint64_t length = header.at(16);
  const auto state = header.at<std::uint8_t>(32);
  const std::size_t width = state >> 2 & 7;
  const bool is_compact = (state & 0x20) != 0, is_ascii = (state & 0x40) != 0;
  if (!is_compact || length > 4096 || (width != 1 && width != 2 && width != 4)) return "";
  std::vector<std::uint8_t> units(length * width);
  if (read_other_memory(pid_, address + (is_ascii ? layout_.ascii_text : layout_.other_text), units.data(),
                        units.size()) != units.size())
    return "";
  std::string text;
  for (std::size_t at = 0; at < units.size(); at += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &units[at], width);
    append_utf8(point, text);
  }
  return text;
}

std::optional<PythonStacks::Code> PythonStacks::read_code(const PythonFrame& frame) const {
  Code code{frame, read_text(frame.name), read_text(frame.file)};
  constexpr std::size_t size_of_bytes = 16, content_of_bytes = 32;
  if (std::uint64_t size = 0; read_other_memory(pid_, frame.line_table + size_of_bytes, size) && size < 4 << 20) {
    code.line_table.resize(size);
    read_other_memory(pid_, frame.line_table + content_of_bytes, code.line_table.data(), size);
  }
  // If the object has been freed since, so may its texts. The allocator then keeps a pointer in its count.
  wire::PythonCodeBytes object{};
  PythonFrame again = frame;
  if (!read_other_memory(pid_, frame.code, object)) return std::nullopt;
  again.describe(layout_, note_.code_type, object);
  const bool is_alive = object.at(0) - 1 < UINT32_MAX || object.at<std::int32_t>(0) < 0;
  return is_alive && is_same_code(frame, again) && !code.function.empty() ? std::optional(std::move(code))
                                                                          : std::nullopt;
}

Place* PythonStacks::place_of(const PythonFrame& frame) {
  if (frame.name == 0) return nullptr;
  auto known = codes_.find(frame.code);
  if (known == codes_.end() || !is_same_code(known->second.identity, frame)) {
    std::optional<Code> code = read_code(frame);
    if (!code) return nullptr;
    if (codes_.size() > most_kept) codes_.clear();
    known = codes_.insert_or_assign(frame.code, std::move(*code)).first;
  }
  Code& code = known->second;
  Place*& place = code.places[frame.instruction];
  if (place == nullptr)
    place = &lines_.place_of(code.function, code.file,
                             python_line(layout_.minor_version, code.line_table, frame.first_line, frame.instruction));
  return place;
}

void PythonStacks::merge(std::span<const PythonFrame> python, const Place& evaluator, std::uint64_t stack_pointer,
                         std::vector<Frame>& frames) {
  merged_.clear();
  const auto add = [this](Frame frame) {
    if (frame.place != nullptr || merged_.empty() || merged_.back().place != nullptr) merged_.push_back(frame);
  };
  const bool is_cut = frames.back().place == nullptr;
  auto native = frames.begin();
  while (!python.empty()) {
    // The frames of one native call. In a stack that is too deep, the last have no marker.
    const auto outermost = std::ranges::find_if(python, [](const PythonFrame& each) { return each.marker != 0; });
    const std::span run(python.begin(), outermost != python.end() ? outermost + 1 : outermost);
    python = python.subspan(run.size());
    const std::uint64_t marker = run.back().marker;
    if (marker != 0 && marker < stack_pointer) continue;
    const auto holder = std::find_if(native, frames.end(), [&](const Frame& each) {
      return each.place != nullptr && (marker != 0 ? marker < each.stack_end
                                                   : each.place->module == evaluator.module &&
                                                         each.place->rule.function_start == evaluator.offset);
    });
    // With no holder, the call lies beyond the copy of the stack.
    if (holder != frames.end() ? holder->place->module != evaluator.module : !is_cut) continue;
    std::for_each(std::exchange(native, holder), holder, add);
    if (holder != frames.end()) stack_pointer = native++->stack_end;
    for (const PythonFrame& frame : run) add({place_of(frame)});
    if (marker == 0) add({});
  }
  std::for_each(native, frames.end(), add);
  if (is_cut) add({});
  frames.swap(merged_);
}

}  // namespace frametap::stacks
