// message_trace: a row for each message of the app's.
#include <algorithm>

#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Table make_message_trace(const Analysis& analysis) {
  std::vector<Message> messages;
  for_each_row<Message>(analysis.reader, [&](const Message& message) {
    if (message.zone == no_name && analysis.selection.keeps(message)) messages.push_back(message);
  });
  std::ranges::stable_sort(messages, {}, &Message::time);
  return {{{"Time", Quantity::time},
           {"Pid", Quantity::id},
           {"Tid", Quantity::id},
           {"Thread Name", Quantity::text},
           {"Message", Quantity::text}},
          [&capture = analysis.capture, origin = analysis.origin, messages = std::move(messages),
           next = std::size_t{0}](Row& row) mutable {
            if (next == messages.size()) return false;
            const Message& message = messages[next++];
            const Thread& thread = capture.threads[message.thread];
            row = {to_cell(message.time + origin), thread.pid, thread.tid, thread.name, message.text};
            return true;
          }};
}

}  // namespace

extern const Report message_trace{"message_trace",
                                  "Message Trace",
                                  Report::Kind::on_request,
                                  needs::nothing,
                                  make_message_trace,
                                  why_no_messages,
                                  "A row for each message that the app gave to Tracy, in order."};

}  // namespace frametap::inline reports
