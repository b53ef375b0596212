#include "collect/flight/saved_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/output_files.h"
#include "base/text.h"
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

std::pair<FlightSave::Reason, Nanoseconds> badness_of(const SavedFile& file) {
  return {file.save.reason, file.save.length};
}

/// A slow frame must be clearly worse, or frames that get slower little by little would keep the disk busy.
bool displaces(const FlightSave& save, const FlightSave& kept) {
  if (save.reason != kept.reason) return save.reason > kept.reason;
  return save.reason == FlightSave::Reason::slow ? save.length > kept.length * 11 / 10
                                                 : save.reason != FlightSave::Reason::hang;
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
  for (const std::int64_t number : overwrites_ ? std::vector<std::int64_t>() : numbers_of_files(stem_, "", ".ftap")) {
    const std::string path = fmt::format("{}-{}.ftap", stem_, last_number_ = number);
    try {
      const std::unique_ptr<CaptureReader> reader = store::open(open_regular_file(path), path);
      if (const std::optional<FlightSave>& save = reader->capture().run.flight)
        files_.push_back({path, *save, std::filesystem::file_size(path), false});
    } catch (const std::runtime_error&) {
      // It is no flight recording, and so is left alone.
    }
  }
}

std::uint64_t SavedFiles::total_bytes() const {
  std::uint64_t total = 0;
  for (const SavedFile& file : files_) total += file.bytes;
  return total;
}

bool SavedFiles::has_room_for(const FlightSave& save, std::uint64_t bytes) {
  find_earlier_files();
  // The user may have moved some away.
  std::erase_if(files_, [](const SavedFile& file) { return access(file.path.c_str(), F_OK) != 0; });
  std::size_t staying = 0;
  for (const SavedFile& file : files_) {
    if (!displaces(save, file.save)) ++staying, bytes += file.bytes;
  }
  return staying == 0 || (staying < most_files_ && bytes <= most_bytes_);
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
  } while (!overwrites_ && access(path.c_str(), F_OK) == 0);
  if (error == 0) error = rename_file(draft, path);
  if (error != 0) {
    remove_file(draft);
    throw std::system_error(error, std::generic_category(), path);
  }
  last_number_ = number;
  files_.push_back({path, save, static_cast<std::uint64_t>(lseek(file.get(), 0, SEEK_END))});
  return path;
}

std::vector<SavedFile> SavedFiles::trim() {
  std::vector<SavedFile> removed;
  while (files_.size() > 1 && (files_.size() > most_files_ || total_bytes() > most_bytes_)) {
    const auto least = std::ranges::min_element(files_.begin(), files_.end() - 1, {}, badness_of);
    remove_file(least->path);
    removed.push_back(*least);
    files_.erase(least);
  }
  return removed;
}

std::vector<SavedFile> SavedFiles::of_this_run() const {
  std::vector<SavedFile> files = files_;
  std::erase_if(files, [](const SavedFile& file) { return !file.is_of_this_run; });
  std::ranges::stable_sort(files, std::greater(), badness_of);
  // They are kept longer, since they were asked for, but nothing need have gone wrong in them.
  std::ranges::stable_partition(files, [](const SavedFile& file) {
    return file.save.reason != FlightSave::Reason::request && file.save.reason != FlightSave::Reason::exit;
  });
  return files;
}

}  // namespace frametap::inline collect
