#include "store/messages.h"

#include <zstd.h>

#include <new>

namespace frametap::store {
namespace {

struct RowHead {
  std::int64_t time;
  std::uint32_t thread;
  std::uint32_t zone;  ///< Its id plus 1.
  std::uint64_t length;
};

}  // namespace

void pack_messages(const std::vector<Message>& messages, std::vector<std::uint8_t>& out) {
  std::vector<std::uint8_t> rows;
  for (const auto& [thread, zone, time, whole] : messages) {
    const std::string_view text = std::string_view(whole).substr(0, Message::longest);
    append_struct(rows, RowHead{time.count(), index_of(thread), index_of(zone) + 1, text.size()});
    rows.insert(rows.end(), text.begin(), text.end());
  }
  append_compressed(rows, out);
}

void unpack_messages(Bytes payload, const IdCounts& counts, std::vector<Message>& messages) {
  const std::uint64_t size = ZSTD_getFrameContentSize(payload.data(), payload.size());
  if (size == 0 || size > max_block_bytes) throw Malformed{};
  std::vector<std::uint8_t> all(size);
  if (ZSTD_decompress(all.data(), all.size(), payload.data(), payload.size()) != size) throw Malformed{};
  messages.clear();
  for (Bytes rows = all; !rows.empty();) {
    const auto head = take_struct<RowHead>(rows);
    if (head.length > rows.size() || head.thread >= counts.threads || head.zone > counts.names ||
        head.time >> time_bits != 0)
      throw Malformed{};
    messages.push_back({ThreadId{head.thread},
                        NameId{head.zone - 1},
                        Nanoseconds(head.time),
                        {reinterpret_cast<const char*>(rows.data()), head.length}});
    rows = rows.subspan(head.length);
  }
}

}  // namespace frametap::store
