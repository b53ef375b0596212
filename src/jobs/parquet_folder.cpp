#include "jobs/parquet_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <mutex>
#include <random>

#include "base/message.h"
#include "base/output_files.h"
#include "base/text.h"
#include "export/parquet/tables.h"
#include "export/tables/schema.h"

namespace frametap::inline jobs {
namespace {

void check_parquet(int error, const std::string& path) {
  if (error != 0) throw FleetError(fmt::format("cannot write {}: {}.", path, describe_errno(error)));
}

/// One file for each of some tables. Until they are published they have no name, or where the file system cannot do
/// that, a hidden one, which no reader of Parquet looks at.
class ParquetDrafts {
 public:
  ParquetDrafts(std::string folder, std::string stem) : folder_(std::move(folder)), stem_(std::move(stem)) {}
  ~ParquetDrafts() {
    for (const Draft& draft : drafts_) remove_file(draft.hidden);
  }
  ParquetDrafts(const ParquetDrafts&) = delete;
  ParquetDrafts& operator=(const ParquetDrafts&) = delete;

  [[nodiscard]] std::string path_in(const std::string& table) const {
    return fmt::format("{}/{}/{}.parquet", folder_, table, stem_);
  }

  parquet::FileMaker maker() {
    return [this](const std::string& table) {
      const std::string folder = fmt::format("{}/{}", folder_, table);
      const std::lock_guard lock(mutex_);
      Draft& draft = drafts_.emplace_back(
          Draft{path_in(table), fmt::format("{}/.{}-{:x}.part", folder, stem_, std::random_device()())});
      // Under sudo, each name has to be made with the caller's rights.
      if (!sudo_caller()) draft.file = open_output(folder, O_WRONLY | O_TMPFILE);
      draft.is_nameless = draft.file.is_open();
      if (!draft.is_nameless) draft.file = open_output(draft.hidden, O_WRONLY | O_CREAT | O_EXCL);
      check_parquet(draft.file.is_open() ? 0 : errno, draft.path);
      return [&draft](std::string_view bytes) {
        check_parquet(write_all(draft.file, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}),
                      draft.path);
      };
    };
  }

  void publish() {
    for (; !drafts_.empty(); drafts_.pop_front()) {
      Draft& draft = drafts_.front();
      const std::string open_file = fmt::format("/proc/self/fd/{}", draft.file.get());
      if (draft.is_nameless &&
          linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, draft.hidden.c_str(), AT_SYMLINK_FOLLOW) != 0)
        check_parquet(errno, draft.path);
      // A network file system may tell of a failed write only now.
      check_parquet(close(draft.file.release()) == 0 ? 0 : errno, draft.path);
      check_parquet(rename_file(draft.hidden, draft.path), draft.path);
    }
  }

 private:
  struct Draft {
    std::string path, hidden;
    Descriptor file;
    bool is_nameless = false;
  };

  std::string folder_, stem_;
  std::mutex mutex_;
  std::deque<Draft> drafts_;
};

/// Each table gets a file with no rows, so that a query of it works even if no capture has any.
void prepare_folder(const std::string& folder) {
  const auto make = [](const std::string& path) {
    const int error = create_folder(path);
    check_parquet(error == EEXIST ? 0 : error, path);
  };
  make(folder);
  ParquetDrafts empty(folder, "columns");
  const std::vector<std::string> tables = table_names();
  if (std::ranges::all_of(tables,
                          [&](const std::string& table) { return access(empty.path_in(table).c_str(), F_OK) == 0; }))
    return;
  for (const std::string& table : tables) make(fmt::format("{}/{}", folder, table));
  parquet::write_empty_tables(empty.maker());
  empty.publish();
}

}  // namespace

int add_to_parquet_folder(Fleet& fleet, const std::string& folder, bool overwrite) {
  prepare_folder(folder);
  // By machine and path, so that the row goes away once that file has been copied whole, or mended.
  utsname machine{};
  uname(&machine);
  const auto skipped_stem = [&](std::size_t index) {
    const std::string place =
        machine.nodename + std::filesystem::absolute(fleet.files()[index].path).lexically_normal().string();
    return fmt::format("skipped-{:016x}", std::hash<std::string>()(place));
  };
  // What a filter or a marker has made of a capture does not stand for all of it. A hidden file has those flags.
  const std::string flags = fleet.choice().as_typed();
  const bool is_part = !flags.empty();
  const auto flags_file = [&](const std::string& stem) { return fmt::format("{}/captures/.{}.flags", folder, stem); };
  std::atomic<std::uint64_t> kept_whole = 0;
  const auto has = [&](const std::string& stem) {
    return access(ParquetDrafts(folder, stem).path_in("captures").c_str(), F_OK) == 0;
  };
  const auto remove = [&](const std::string& stem) {
    for (const std::string& table : has(stem) ? table_names() : std::vector<std::string>())
      remove_file(ParquetDrafts(folder, stem).path_in(table));
  };
  const auto add = [&](std::size_t index) {
    CaptureLabel label = fleet.files()[index];
    const std::string whole = fingerprint_of(label.path), part = whole + "-filtered";
    label.id = capture_id(label.path, whole);
    const auto is_there = [&] {
      return !overwrite && (has(whole) || (is_part && has(part) && read_small_file(flags_file(part)) == flags));
    };
    if (is_there()) {
      if (is_part && has(whole)) ++kept_whole;
      return false;
    }
    ParquetDrafts drafts(folder, is_part ? part : whole);
    parquet::write_tables(label, *fleet.open(index, true), fleet.choice().filter, drafts.maker());
    // Two copies under different names have different ids, and must not get their files mixed.
    const Descriptor lock = open_output(folder + "/.lock", O_WRONLY | O_CREAT);
    flock(lock.get(), LOCK_EX);
    if (is_there()) return false;
    remove(whole), remove(part), remove(skipped_stem(index));
    remove_file(flags_file(part));
    drafts.publish();
    if (is_part) {
      const Descriptor file = open_output(flags_file(part), O_WRONLY | O_CREAT);
      check_parquet(
          file.is_open() ? write_all(file, {reinterpret_cast<const std::uint8_t*>(flags.data()), flags.size()}) : errno,
          flags_file(part));
    }
    return true;
  };
  const auto skip = [&](std::size_t index, const std::string& why) {
    CaptureLabel label = fleet.files()[index];
    const std::string whole = fingerprint_of(label.path);
    if (has(whole) || has(whole + "-filtered")) return;
    label.id = capture_id(label.path, whole);
    ParquetDrafts drafts(folder, skipped_stem(index));
    parquet::write_skipped(label, why, drafts.maker());
    drafts.publish();
  };

  std::uint64_t added = 0, known = 0;
  for (const auto next = fleet.map<bool>(add, skip); const std::optional<bool> is_new = next();)
    ++(*is_new ? added : known);
  say(fmt::format("added {} to {}{}.", counted(added, "capture"), folder,
                  known > 0 ? fmt::format(", which had {} already", known) : ""));
  if (kept_whole > 0)
    warn(fmt::format("{} was not applied to {} that the folder has whole. To replace those, add --force-overwrite.",
                     flags, counted(kept_whole, "capture")));
  // Even if none could be read, the folder now says so.
  return fleet.skipped().empty() ? 0 : Fleet::skipped_some;
}

}  // namespace frametap::inline jobs
