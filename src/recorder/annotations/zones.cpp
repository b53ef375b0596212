#include "recorder/annotations/zones.h"

#define FRAMETAP_DISABLE
#include <frametap/frametap.h>

#include <bit>

#include "recorder/annotations/python_zones.h"
#include "recorder/annotations/ranges.h"

namespace frametap::recorder {
namespace {

using wire::Annotation;

Token name(const char* text, const char* file, int line) { return name_in_file(Annotation::zone, text, file, line); }

std::uint64_t begin_scope(Token token) {
  whereabouts.enter_zone(token & token::place);
  return begin_range(token);
}
void record(Token token, std::uint64_t start) {
  store_range(token, start, now());
  whereabouts.leave_zone();
}

/// Every other kind of name has a key below 2^32.
std::uint64_t key_of(const char* file, int line) {
  return ~(reinterpret_cast<Word>(file) ^ static_cast<std::uint64_t>(line) << 48);
}

[[gnu::noinline]] void begin_slowly(const char* text, const char* file, int line) {
  OpenRanges* ranges = own_ranges();
  if (ranges == nullptr) return;
  const Token token = name_in_file(Annotation::zone, text, file, line);
  if (line <= UINT16_MAX / 2) ranges->names.keep(text, key_of(file, line), token);
  ranges->zones.push(token, 0, now());
}

void begin(const char* text, const char* file, int line) {
  const std::optional<Begun> begun = line <= UINT16_MAX / 2 ? begin_known(text, key_of(file, line)) : std::nullopt;
  if (!begun || !thread_ranges->zones.has_room()) return begin_slowly(text, file, line);
  thread_ranges->zones.push(begun->name, 0, begun->start);
}

void end() {
  if (OpenRanges* ranges = own_ranges()) ranges->zones.pop(0, "frametap_zone_end");
}

void frame_mark() {
  constexpr wire::Label own_name = wire::label_of(wire::own_frame_mark, sizeof wire::own_frame_mark - 1);
  // A process has one marked stream, and the user's choice comes first.
  const wire::Label chosen = recording.settings.frame_marker;
  if (chosen == wire::no_marker || chosen == own_name) end_annotated_frame(now());
}

void counter(const char* text, double value) {
  const Token token = name_in_file(Annotation::counter, text, nullptr, 0);
  store_note(now(), wire::CounterValue{token, std::bit_cast<std::uint64_t>(value)});
}

void save() { store_note(now(), wire::SaveWanted{}); }

constexpr frametap_recorder functions{sizeof functions, name,    begin_scope,       record, begin, end,
                                      frame_mark,       counter, make_python_zones, save};

int give_functions(int /*option*/, const frametap_recorder** out) {
  *out = recording_is_on() ? &functions : nullptr;
  return 0;
}

}  // namespace

void* answer_for_prctl(const Word* arguments) {
  return static_cast<int>(arguments[0]) == FRAMETAP_PRCTL_OPTION ? reinterpret_cast<void*>(give_functions) : nullptr;
}

}  // namespace frametap::recorder
