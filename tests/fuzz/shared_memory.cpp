// Takes what an app might leave in the shared memory, and a request of the live socket's. The collector must come
// through with a capture that opens whole and gives every report.
//
// The input is 16 bytes of choices, then pieces. A piece is 16 bytes that say what it is, then its content. In records,
// a word a little above 2^40 is a time, and the excess counts from the start.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "collect/sources/app_sources.h"
#include "fuzzing.h"
#include "store/layout.h"
#include "store/reader.h"

using namespace frametap;

namespace {

constexpr std::uint32_t threads = 4;

struct Choices {
  std::uint8_t skip_frames, frame_count, has_range, has_marker, state_source, unused[11];
};

struct Piece {
  enum Kind : std::uint8_t { records, thread_ends, names, slot, counters, request, kinds };

  std::uint8_t kind;
  std::uint8_t thread;
  std::uint16_t length;
  std::uint32_t offset;
  std::uint64_t unused;
};

/// Notes name displays and ports to connect to, and made-up ones must lead nowhere.
bool forbid_sockets() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(rules), rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

void overwrite(void* place, std::size_t room, std::size_t offset, Bytes content) {
  offset %= room;
  std::copy_n(content.data(), std::min(content.size(), room - offset), static_cast<std::uint8_t*>(place) + offset);
}

wire::Chunk& chunk_at(wire::Header& header, wire::ChunkLink link) {
  return *reinterpret_cast<wire::Chunk*>(reinterpret_cast<char*>(&header) + wire::offset_of_chunk(link));
}

void publish(wire::Header& header, std::uint32_t thread, Bytes content, wire::Ticks origin) {
  wire::ThreadSlot& slot = header.slots[thread];
  if (slot.state == wire::SlotState::free) {
    slot.process = thread / 2 + 1;
    slot.has_foreign_ids = 1;
    slot.lifeline.robust = 1;
    slot.lifeline.mutex.__data.__lock = slot.lifeline.pid = slot.lifeline.tid = 1;
    header.chunk_owner[thread] = slot.oldest[0] = thread + 1;
    slot.state = wire::SlotState::live;
  }
  wire::Chunk& chunk = chunk_at(header, thread + 1);
  const std::size_t count = std::min<std::size_t>(content.size() / 16, wire::Chunk::capacity - chunk.used);
  wire::Record* first = chunk.records + chunk.used;
  std::copy_n(content.data(), count * 16, reinterpret_cast<std::uint8_t*>(first));
  for (wire::Record& record : std::span(first, count)) {
    for (std::uint64_t* word : {&record.first, &record.second}) {
      if (*word >> 34 == 1 << 6) *word += origin - (std::uint64_t{1} << 40);
    }
  }
  chunk.used += count;
}

void apply(const Piece& piece, Bytes content, wire::Header& header, const AppSources& sources, wire::Ticks origin) {
  const std::uint32_t thread = piece.thread % threads;
  switch (piece.kind % Piece::kinds) {
    case Piece::records:
      return publish(header, thread, content, origin);
    case Piece::thread_ends:
      header.slots[thread].lifeline.mutex.__data.__lock = 0;
      break;
    case Piece::names:
      return overwrite(&header.annotation_names, sizeof header.annotation_names, piece.offset, content);
    case Piece::slot:
      return overwrite(&header.slots[thread], sizeof(wire::ThreadSlot), piece.offset, content);
    case Piece::counters:
      return overwrite(&header, sizeof(wire::Counters), piece.offset, content);
    default:
      sources.answer(std::string(content.begin(), content.end()), 1);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const bool is_confined = forbid_sockets();
  if (!is_confined) std::abort();
  if (size < sizeof(Choices)) return 0;
  Bytes input(bytes, size);
  const auto choices = store::take_struct<Choices>(input);

  const std::size_t room = wire::header_bytes + wire::chunk_count * wire::chunk_bytes;
  void* memory = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  auto& header = *static_cast<wire::Header*>(memory);
  header.fingerprint = wire::function_table_fingerprint;
  header.slots_ever_used = threads;

  wire::Settings settings{wire::Clock::monotonic, 1, 1, 1, 1, 1, 1, 1, 0, 1};
  settings.time_display = 1;
  settings.sample_period = 1'000'000;
  settings.frame_marker = choices.has_marker % 2 == 0 ? wire::no_marker : 0;
  WindowOptions window{.skip_frames = choices.skip_frames % 4};
  if (choices.frame_count != 0) window.frame_count = choices.frame_count;
  if (choices.has_range % 2 != 0) window.range.emplace();
  const wire::Ticks origin = wire::read_monotonic() - 10'000'000'000;
  const MemoryFile file;
  const RunInfo run{
      .command = {"app"}, .frame_marker = choices.has_marker % 2 == 0 ? "" : "marker", .follows_memory = true};
  Collector collector(store::file_sink(file.copy()),
                      {run, settings, window, TickScale({origin, Nanoseconds(origin)}, 1)});
  const AppSources sources = add_app_sources(collector, {header, std::bind_front(chunk_at, std::ref(header)), 20},
                                             wire::StateSource{choices.state_source % 2U}, std::nullopt);
  while (input.size() >= sizeof(Piece)) {
    const auto piece = store::take_struct<Piece>(input);
    const Bytes content = input.first(std::min<std::size_t>(piece.length, input.size()));
    input = input.subspan(content.size());
    apply(piece, content, header, sources, origin);
    collector.do_round();
  }
  collector.finish({ExitStatus::Kind::exited});

  const std::unique_ptr<CaptureReader> reader = store::open(file.copy(), "capture");
  if (!reader->capture().is_whole) std::abort();
  make_every_report_and_a_trace(*reader);
  munmap(memory, room);
  return 0;
}
