// Takes a byte that is a protocol's number, and then a client's unpacked events. With 128 added to that byte, it takes
// all that the client sends after its first reply.
#include <cstdlib>

#include "import/tracy/stream.h"

using namespace frametap;

namespace {

/// Aborts on what would make a capture unreadable.
class StrictSink final : public CaptureSink {
 public:
  NameId define(const Name& /*name*/) override { return NameId{names_++}; }
  void add_spans(SpanBatch& batch) override {
    for (std::size_t row = 0; row < batch.size(); ++row)
      check(batch.names[row], batch.starts[row], batch.starts[row] + batch.durations[row]);
  }
  void add_frame(const FrameSet& /*set*/, const Present& frame) override { check(no_name, frame.start, frame.end); }
  void add_row(AllTables::AnyRow row) override {
    Span at;
    std::visit(
        [&at](const auto* its) {
          if constexpr (requires { its->anchor(); }) at = its->anchor();
        },
        row);
    check(at.name, at.start, at.start);
    if (const auto* work = std::get_if<const GpuWork*>(&row)) check(no_name, (*work)->start, (*work)->end);
    if (const auto* message = std::get_if<const Message*>(&row)) check((*message)->zone, at.start, at.start);
  }

 private:
  void check(NameId name, Nanoseconds start, Nanoseconds end) const {
    if ((name != no_name && index_of(name) >= names_) || !tracy::is_time(start.count()) ||
        !tracy::is_time(end.count()) || end < start)
      std::abort();
  }

  std::uint32_t names_ = 0;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::uint32_t number = size > 0 ? bytes[0] & 127 : 0;
  if (number < tracy::oldest_protocol || number > tracy::newest_protocol) return 0;
  StrictSink sink;
  const tracy::Protocol protocol(number);
  const tracy::Welcome welcome{0.5};
  tracy::Events events(protocol, welcome, tracy::own_clock(welcome), "Frame", sink);
  tracy::Stream stream(number, "Frame", sink, tracy::own_clock);
  try {
    bytes[0] < 128 ? events.take({bytes + 1, size - 1}) : stream.take({bytes + 1, size - 1});
  } catch (const tracy::Damaged&) {
    // What came before it still counts.
  }
  (stream.events() != nullptr ? *stream.events() : events).finish();
  return 0;
}
