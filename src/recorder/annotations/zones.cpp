#include "recorder/annotations/zones.h"

#define FRAMETAP_DISABLE
#include <frametap/frametap.h>

#include <bit>

#include "recorder/annotations/ranges.h"

namespace frametap::recorder {
namespace {

using wire::Annotation;

/// A negative line is Python's, whose file names do not stay at one address.
Token name(const char* text, const char* file, int line) {
  return line < 0 ? zone_in_named_file(text, file, static_cast<std::uint32_t>(-line))
                  : name_in_file(Annotation::zone, text, file, line);
}

std::uint64_t begin_scope(Token token) { return begin_range(token); }
void record(Token token, std::uint64_t start) { store_range(token, start, now()); }

void begin(const char* text, const char* file, int line) {
  if (OpenRanges* ranges = own_ranges()) ranges->zones.push(name_in_file(Annotation::zone, text, file, line), 0);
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

constexpr frametap_recorder functions{sizeof functions, name, begin_scope, record, begin, end, frame_mark, counter};

int give_functions(int /*option*/, const frametap_recorder** out) {
  *out = recording_is_on() ? &functions : nullptr;
  return 0;
}

}  // namespace

void* answer_for_prctl(const Word* arguments) {
  return static_cast<int>(arguments[0]) == FRAMETAP_PRCTL_OPTION ? reinterpret_cast<void*>(give_functions) : nullptr;
}

}  // namespace frametap::recorder
