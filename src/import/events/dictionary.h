// Numbers the names, threads and devices of another tool's file as they turn up.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/sink.h"

namespace frametap::inline importers {

class Dictionary {
 public:
  static constexpr std::size_t most_names = 500'000;
  static constexpr std::size_t most_text = 64 << 20;
  static constexpr std::size_t longest_name = 128 << 10;
  static constexpr std::size_t most_threads = 100'000;

  explicit Dictionary(std::string path) : path_(std::move(path)) {}

  /// Past the limits, a name is cut or shares one row with the others, which a diagnostic says.
  NameId name(std::string_view text, Category category, std::string_view source = {});
  ThreadId thread(std::int64_t pid, std::int64_t tid);
  /// `gpu` is as in Queue.
  QueueId queue(const std::string& name, const std::string& gpu = "");
  void set_gpu_of_opengl(const std::string& gpu) { gpu_of_opengl_ = gpu; }

  /// Both may come before the thread does, or without it.
  void name_thread(std::int64_t pid, std::int64_t tid, std::string_view name);
  void name_process(std::int64_t pid, std::string_view name);
  /// It has something besides states.
  void mark_active(ThreadId id) { threads_[id].is_silent = false; }

  [[nodiscard]] const ById<NameId, Name>& names() const { return names_; }
  [[nodiscard]] const ById<ThreadId, Thread>& threads() const { return threads_; }
  [[nodiscard]] bool has_process(std::int64_t pid) const { return processes_.contains(pid); }
  [[nodiscard]] std::string program(std::int64_t pid) const;

  /// All but the names of messages, which are `category::other`.
  void define_in(CaptureSink& sink) const;

 private:
  using ThreadKey = std::pair<std::int64_t, std::int64_t>;

  void check_room(std::size_t count, const char* what) const;

  std::string path_;
  ById<NameId, Name> names_;
  std::unordered_multimap<std::size_t, NameId> by_hash_;
  std::size_t text_bytes_ = 0;
  std::uint64_t cut_names_ = 0;
  std::uint64_t shared_names_ = 0;
  ById<ThreadId, Thread> threads_;
  std::map<ThreadKey, ThreadId> thread_ids_;
  std::map<std::int64_t, ProcessId> processes_;
  std::map<ThreadKey, std::string> thread_names_;
  std::map<std::int64_t, std::string> programs_;
  std::map<std::string, std::pair<QueueId, std::string>> queues_;  ///< By name, with the GPU.
  std::string gpu_of_opengl_;
};

}  // namespace frametap::inline importers
