// OpenACC's profiling interface, which a runtime starts through the library in ACC_PROFLIB.
#include "recorder/annotations/ranges.h"
#include "recorder/core/strings.h"
#include "recorder/libraries/call.h"

namespace frametap::recorder {
namespace {

/// The start of acc_prof_info.
struct AccEvent {
  int type, valid_bytes, version, device_type, device_number, thread;
  long async, async_queue;
  const char *file, *function;
  int line;
};

/// The event of its end follows that of its start.
struct AccConstruct {
  int start;
  const char* name;
};
constexpr AccConstruct constructs[] = {
    {1, "Device Init"},        {3, "Device Shutdown"}, {10, "Enter Data"},     {12, "Exit Data"},        {14, "Update"},
    {16, "Compute Construct"}, {18, "Enqueue Launch"}, {20, "Enqueue Upload"}, {22, "Enqueue Download"}, {24, "Wait"}};
constinit thread_local wire::Ticks construct_starts[std::size(constructs)]{};

Token name_of_construct(const AccConstruct& construct, const AccEvent& event) {
  char text[256] = "";
  copy_text(text, construct.name);
  if (event.valid_bytes >= static_cast<int>(offsetof(AccEvent, line) + sizeof event.line) && event.file != nullptr &&
      event.line >= 0) {
    char file[200];
    copy_text(file, base_name(event.file));
    for (const char* part : {"@", static_cast<const char*>(file), ":"})
      copy_bytes(text + length_until(text), part, length_until(part));
    append_number(text, event.line);
  }
  return library_name(wire::Annotation::openacc, text);
}

void take_acc_event(const AccEvent* event, void* /*details*/, void* /*device_api*/) {
  const wire::Ticks time = now();
  for (const AccConstruct& construct : constructs) {
    wire::Ticks& start = construct_starts[&construct - constructs];
    if (event->type == construct.start) start = time;
    if (event->type == construct.start + 1 && start != 0)
      store_range(name_of_construct(construct, *event), std::exchange(start, 0), time);
  }
}

}  // namespace

Word serve_openacc(LibraryCall& call) {
  if (!traces(wire::Library::openacc)) return 0;
  for (const AccConstruct& construct : constructs) {
    for (const int event : {construct.start, construct.start + 1})
      call_in_library(call.pointer<void>(0), event, take_acc_event, 0);
  }
  return 0;
}

}  // namespace frametap::recorder
