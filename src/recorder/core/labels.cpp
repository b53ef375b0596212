#include "recorder/core/labels.h"

#include <atomic>

#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder {
namespace {

/// Pairs of labels whose text was sent. One that is pushed out is sent again, which does no harm.
constexpr std::size_t set_count = 2048;
constinit std::atomic<wire::Label> sent[set_count][2]{};

std::size_t length_of(const char* text, std::int32_t length) {
  const std::size_t most = length < 0 ? SIZE_MAX : static_cast<std::size_t>(length);
  std::size_t used = 0;
  while (used < most && used < wire::max_label_bytes && text[used] != '\0') ++used;
  return used;
}

}  // namespace

bool is_frame_marker(const char* text, std::int32_t length) {
  const wire::Label marker = recording.settings.frame_marker;
  return marker >= wire::lowest_label && text != nullptr && wire::label_of(text, length_of(text, length)) == marker;
}

wire::Label label_for(const char* text, std::int32_t length) {
  const std::size_t used = length_of(text, length);
  const wire::Label label = wire::label_of(text, used);

  auto& [newer, older] = sent[(label ^ label >> 32) % set_count];
  if (newer.load(std::memory_order_relaxed) == label || older.load(std::memory_order_relaxed) == label) return label;
  wire::LabelText note;
  note.label = label;
  copy_bytes(note.text, text, used);
  store_note(wire::LabelText::type, 0, &note, static_cast<std::uint32_t>(sizeof label + used));
  older.store(newer.exchange(label, std::memory_order_relaxed), std::memory_order_relaxed);
  return label;
}

}  // namespace frametap::recorder
