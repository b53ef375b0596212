#include "collect/flight/saved_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/output_files.h"
#include "base/text.h"
#include "collect/flight/badness.h"
#include "collect/output_file.h"
#include "store/reader.h"

namespace frametap::inline collect {
namespace {

std::filesystem::path folder_of_stem(const std::filesystem::path& stem) {
  return stem.has_parent_path() ? stem.parent_path() : ".";
}

/// The N of the files in the stem's folder that are called `before`, the stem's name, a dash, N and `after`.
std::vector<std::int64_t> numbers_of_files(const std::string& stem, const char* before, std::string_view after) {
  const std::string start = before + file_name(stem) + '-';
  std::vector<std::int64_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_of_stem(stem), error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(start) || !name.ends_with(after) || name.size() <= start.size() + after.size()) continue;
    const auto number = parse_integer(name.substr(start.size(), name.size() - start.size() - after.size()));
    if (number > 0 && number < INT32_MAX) numbers.push_back(number.value_or(0));
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::string draft_of(const std::string& stem, std::int64_t pid) {
  return folder_of_stem(stem) / fmt::format(".{}-{}.part", file_name(stem), pid);
}

/// The file that goes first. It is of the kind of event that has most files, so that no kind crowds the others out.
std::vector<SavedFile>::iterator first_to_go(std::vector<SavedFile>& files) {
  std::map<FlightSave::Reason, int> counts;
  for (const SavedFile& file : files) ++counts[file.save.reason];
  return std::ranges::min_element(files, {}, [&](const SavedFile& file) {
    // Of two that are alike, the older goes. But an app that hangs again and again must not keep the disk busy, and nor
    // must frames that get slower little by little.
    auto [rank, length] = badness_of(file.save);
    if (&file == &files.back())
      length = file.save.reason == FlightSave::Reason::hang ? Nanoseconds(-1) : length * 10 / 11;
    return std::tuple(-counts[file.save.reason], rank, length);
  });
}

}  // namespace

SavedFiles::SavedFiles(const std::string& pattern, bool overwrite, pid_t app, const FlightOptions& options)
    : overwrites_(overwrite), most_files_(options.most_files), most_bytes_(options.most_bytes) {
  if (pattern == "none" || pattern == "/dev/null") {
    if (options.has_triggers()) fail("--save-on has nowhere to save with --output {}. Give a name.", pattern);
    return;
  }
  const std::vector<std::string> parts = expand_output(pattern, app);
  for (int number = 1;; ++number) {
    const std::string path = join(parts, std::to_string(number));
    stem_ = std::filesystem::path(path).replace_extension();
    if (parts.size() == 1 || (access(path.c_str(), F_OK) != 0 && numbers_of_files(stem_, "", ".ftap").empty())) break;
  }
  // Better now than after a night.
  if (access(folder_of_stem(stem_).c_str(), W_OK | X_OK) != 0)
    fail("cannot write {}-1.ftap: {}. Choose another place with --output.", stem_, describe_errno(errno));
}

void SavedFiles::find_earlier_files() {
  if (std::exchange(knows_earlier_files_, true)) return;
  // A frametap that was killed in a save has left its draft.
  for (const std::int64_t pid : numbers_of_files(stem_, ".", ".part")) {
    if (pid == getpid() || (kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH)) remove_file(draft_of(stem_, pid));
  }
  for (const std::int64_t number : numbers_of_files(stem_, "", ".ftap")) {
    const std::string path = fmt::format("{}-{}.ftap", stem_, last_number_ = number);
    try {
      const std::unique_ptr<CaptureReader> reader = store::open(open_regular_file(path), path);
      if (const std::optional<FlightSave>& save = reader->capture().run.flight)
        files_.push_back({path, *save, std::filesystem::file_size(path), false});
    } catch (const std::runtime_error&) {
      // It is no flight recording, and so is left alone.
    }
  }
  if (!overwrites_) return;
  for (const SavedFile& file : std::exchange(files_, {})) to_replace_.insert(file.path);
  last_number_ = 0;
}

bool SavedFiles::are_too_many(const std::vector<SavedFile>& files) const {
  std::uint64_t bytes = 0;
  for (const SavedFile& file : files) bytes += file.bytes;
  return files.size() > 1 && (files.size() > most_files_ || bytes > most_bytes_);
}

bool SavedFiles::has_room_for(const FlightSave& save, std::uint64_t bytes) {
  find_earlier_files();
  // The user may have moved some away.
  std::erase_if(files_, [](const SavedFile& file) { return access(file.path.c_str(), F_OK) != 0; });
  std::vector<SavedFile> all = files_;
  for (all.push_back({"", save, bytes}); are_too_many(all) && all.back().path.empty();) all.erase(first_to_go(all));
  return all.back().path.empty();
}

std::string SavedFiles::add(const FlightSave& save, const std::function<int(Descriptor)>& write) {
  const std::string draft = draft_of(stem_, getpid());
  const Descriptor file = open_output(draft, O_WRONLY | O_CREAT | O_EXCL);
  int error = file.is_open() ? write(Descriptor(dup(file.get()))) : errno;
  // A robot may lose its power next.
  if (error == 0 && fsync(file.get()) != 0) error = errno;
  std::int64_t number = last_number_;
  std::string path;
  do {
    path = fmt::format("{}-{}.ftap", stem_, ++number);
  } while (!to_replace_.contains(path) && access(path.c_str(), F_OK) == 0);
  if (error == 0) error = rename_file(draft, path);
  if (error != 0) {
    remove_file(draft);
    throw std::system_error(error, std::generic_category(), path);
  }
  to_replace_.erase(path);
  for (const std::string& earlier : std::exchange(to_replace_, {})) remove_file(earlier);
  last_number_ = number;
  files_.push_back({path, save, static_cast<std::uint64_t>(lseek(file.get(), 0, SEEK_END))});
  return path;
}

std::vector<SavedFile> SavedFiles::trim() {
  std::vector<SavedFile> removed;
  while (are_too_many(files_)) {
    // The newest may have come out larger than it was thought to be.
    const auto chosen = first_to_go(files_);
    const auto least = chosen + 1 != files_.end()
                           ? chosen
                           : std::ranges::min_element(files_.begin(), chosen, {},
                                                      [](const SavedFile& file) { return badness_of(file.save); });
    remove_file(least->path);
    removed.push_back(*least);
    files_.erase(least);
  }
  return removed;
}

std::vector<SavedFile> SavedFiles::of_this_run() const {
  std::vector<SavedFile> files = files_;
  std::erase_if(files, [](const SavedFile& file) { return !file.is_of_this_run; });
  std::ranges::stable_sort(files, std::greater(), [](const SavedFile& file) { return badness_of(file.save); });
  return files;
}

}  // namespace frametap::inline collect
