#include "import/events/dictionary.h"

#include "base/error.h"
#include "base/text.h"
#include "import/events/traits.h"
#include "model/diagnostics.h"

namespace frametap::inline importers {
namespace {

constexpr std::size_t longest_label = 1000;
constexpr std::string_view other_names = "(other names)";

Traits traits_by_name(const std::string& text, Category category) {
  if (is_call(category) && !is_graphics_call(category)) return traits_of_library_call(text, category);
  if (category != calls_of(Api::opengl) && category != calls_of(Api::vulkan)) return {};
  const auto function =
      category == calls_of(Api::opengl)
          ? wire::find_function(text.c_str(), 0, wire::opengl_function_count)
          : wire::find_function(text.c_str(), wire::opengl_function_count, wire::graphics_function_count);
  return function ? traits_of(*function) : Traits{};
}

}  // namespace

NameId Dictionary::name(std::string_view text, Category category, std::string_view source) {
  if (text.size() > longest_name) text = text.substr(0, longest_name), ++cut_names_;
  source = source.substr(0, longest_label);
  const std::size_t hash = std::hash<std::string_view>()(text) + 31 * std::hash<std::string_view>()(source) +
                           static_cast<std::size_t>(category.role);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    const Name& known = names_[entry->second];
    if (known.text == text && known.category == category && known.source == source) return entry->second;
  }
  const bool is_full = names_.size() >= most_names || text_bytes_ + text.size() + source.size() > most_text;
  if (is_full && !(text == other_names && source.empty())) return ++shared_names_, name(other_names, category);
  text_bytes_ += text.size() + source.size();
  const NameId id = names_.add({std::string(text), category, {}, std::string(source)});
  names_[id].traits = traits_by_name(names_[id].text, category);
  by_hash_.emplace(hash, id);
  return id;
}

void Dictionary::check_room(std::size_t count, const char* what) const {
  if (count >= most_threads)
    fail("{} has more than {} {}, which is frametap's limit.", path_, group_digits(std::to_string(most_threads)), what);
}

ThreadId Dictionary::thread(std::int64_t pid, std::int64_t tid) {
  if (const auto known = thread_ids_.find({pid, tid}); known != thread_ids_.end()) return known->second;
  check_room(threads_.size(), "threads");
  const ProcessId process = processes_.try_emplace(pid, static_cast<ProcessId>(processes_.size())).first->second;
  return thread_ids_[{pid, tid}] = threads_.add({.process = process, .pid = pid, .tid = tid, .is_silent = true});
}

QueueId Dictionary::queue(const std::string& name, const std::string& gpu) {
  check_room(queues_.size(), "GPU streams");
  const auto id = static_cast<QueueId>(queues_.size() + 1);
  return queues_.try_emplace(name.substr(0, longest_label), id, gpu).first->second.first;
}

void Dictionary::name_thread(std::int64_t pid, std::int64_t tid, std::string_view name) {
  check_room(thread_names_.size(), "threads");
  thread_names_[{pid, tid}] = trim(name.substr(0, longest_label));
}

void Dictionary::name_process(std::int64_t pid, std::string_view name) {
  check_room(programs_.size(), "processes");
  programs_[pid] = trim(name.substr(0, longest_label));
}

std::string Dictionary::program(std::int64_t pid) const {
  const auto found = programs_.find(pid);
  return found != programs_.end() && !found->second.empty() ? found->second : fmt::format("process {}", pid);
}

void Dictionary::define_in(CaptureSink& sink) const {
  for (const Name& name : names_) sink.define(name.category != category::other ? name : Name{});
  for (Thread thread : threads_) {
    thread.program = program(thread.pid);
    const auto named = thread_names_.find({thread.pid, thread.tid});
    thread.name = named != thread_names_.end() && !named->second.empty() ? named->second : thread.program;
    sink.define_thread(thread);
  }
  sink.describe_queue(opengl_queue, {"OpenGL", gpu_of_opengl_});
  for (std::size_t count = 0; count < queues_.size(); ++count) sink.add_queue();
  for (const auto& [name, queue] : queues_) sink.describe_queue(queue.first, {name, queue.second});
  if (cut_names_ > 0)
    sink.warn({diagnostics::names_cut, cut_names_,
               fmt::format("{} has names of more than {} KB, which are cut there.", path_, longest_name >> 10)});
  if (shared_names_ > 0)
    sink.warn({diagnostics::too_many_names, shared_names_,
               fmt::format("{} has more than {} or {} MB of them, so the later ones are added up as {}. Take counts "
                           "and ids out of the names.",
                           path_, counted(most_names, "different name"), most_text >> 20, other_names)});
}

}  // namespace frametap::inline importers
