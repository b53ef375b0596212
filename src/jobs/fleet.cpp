#include "jobs/fleet.h"

#include <sched.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <filesystem>
#include <set>

#include "base/message.h"
#include "base/text.h"
#include "import/registry.h"
#include "jobs/sides.h"
#include "sql/database.h"

namespace frametap::inline jobs {
namespace {

namespace fs = std::filesystem;

/// Whether the name is that of a capture and then a dot or an underscore, as those of its reports and exports are.
bool is_made_from(const std::set<std::string>& captures, const std::string& name) {
  for (std::size_t end = name.find_first_of("._"); end != std::string::npos; end = name.find_first_of("._", end + 1)) {
    if (captures.contains(name.substr(0, end))) return true;
  }
  return false;
}

bool is_our_export(const fs::path& path) {
  std::array<std::uint8_t, 100> header{};
  return read_at(open_regular_file(path), 0, header) && sql::is_our_database(header);
}

CaptureLabel label_of(const Iteration& iteration, const std::string& path) {
  return {"", path, iteration.commit, iteration.name()};
}

/// The runs of benchmarks that a results folder has, by the stems of their files.
std::map<std::string, CaptureLabel> runs_in(const fs::path& folder) {
  const Results results(folder);
  std::map<std::string, CaptureLabel> runs;
  for (const std::string& benchmark : results.benchmarks()) {
    for (const Iteration& iteration : results.history(benchmark).iterations) {
      for (const Iteration::Run& run : iteration.runs) runs[run.stem] = label_of(iteration, "");
    }
  }
  return runs;
}

struct FolderSearch {
  std::vector<CaptureLabel>& files;
  std::vector<std::string> left_out;
  std::set<fs::path> searched;  ///< Links may lead to a folder twice, or in a circle.

  /// Reports and exports are often written beside captures, so other tools' tables count only in a folder that has
  /// none.
  void add(const fs::path& folder) {
    std::error_code error;
    if (!searched.insert(fs::weakly_canonical(folder, error)).second && !error) return;
    std::map<std::string, CaptureLabel> runs = runs_in(folder);
    const bool has_history = !runs.empty();
    std::vector<fs::path> entries;
    std::set<std::string> captures;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      if (entry->path().filename().string().starts_with('.')) continue;
      if (entries.emplace_back(entry->path()).extension() == ".ftap") captures.insert(entries.back().stem());
    }
    // A folder that cannot be listed is then skipped as a file is, and named.
    if (error) return files.push_back({"", folder});
    std::ranges::sort(entries);
    const std::set<std::string> tables = {".csv", ".tsv", ".json", ".gz"};
    for (const fs::path& path : entries) {
      const std::string extension = lower_case(path.extension().string());
      const auto is_also = [&](const char* other) {
        return fs::exists(fs::path(path).replace_extension(other), error);
      };
      if (fs::is_directory(path, error)) {
        if (!has_history || path.filename() != "history") add(path);
      } else if (extension == ".ftap" || (tables.contains(extension) && captures.empty()) ||
                 (extension == ".tracy" && !is_also("ftap")) ||
                 (extension == ".sqlite" && !is_also("ftap") && !is_our_export(path)) ||
                 (extension == ".nsys-rep" && !is_also("sqlite"))) {
        files.emplace_back(runs[path.stem()]).path = path;
      } else if (tables.contains(extension) && !is_made_from(captures, path.filename())) {
        left_out.push_back(path);
      }
    }
  }
};

}  // namespace

bool names_many(const std::vector<std::string>& inputs) {
  std::error_code ignored;
  return inputs.size() > 1 || fs::is_directory(inputs.front(), ignored);
}

std::string fingerprint_of(const std::string& path) {
  const Descriptor file = open_regular_file(path);
  std::uint64_t hash = file.is_open() ? 0 : XXH3_64bits(path.data(), path.size());
  // The hash of each part seeds that of the next. The parts must be the same on every machine.
  constexpr std::size_t part = 1 << 20;
  const auto size = static_cast<std::size_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0));
  std::vector<std::uint8_t> bytes(std::min(part, size));
  for (std::size_t at = 0; at < size && read_at(file, at, {bytes.data(), std::min(part, size - at)}); at += part)
    hash = XXH3_64bits_withSeed(bytes.data(), std::min(part, size - at), hash);
  return fmt::format("{:016x}", hash);
}

std::string capture_id(const std::string& path, const std::string& fingerprint) {
  return fmt::format("{}-{}", printable(fs::path(path).stem().string()), fingerprint.substr(0, 12));
}

Fleet::Fleet(const std::vector<std::string>& inputs, InputChoice choice) : choice_(std::move(choice)) {
  FolderSearch search{files_};
  std::vector<std::string>& left_out = search.left_out;
  for (const std::string& input : inputs) {
    const std::size_t before = files_.size();
    if (std::error_code ignored; fs::is_directory(input, ignored)) {
      search.add(input);
      if (files_.size() == before && inputs.size() == 1)
        fail("{} has no captures: no file in it ends in .ftap, .tracy, .sqlite, .csv, .tsv, .json or .gz.", input);
    } else if (names_iteration(input) && !input.ends_with(".ftap")) {
      const auto [results, iteration] = find_iteration(input, "");
      for (const Iteration::Run& run : iteration.runs)
        files_.push_back(label_of(iteration, results.file(run.stem, ".ftap")));
    } else {
      files_.push_back({"", input});
    }
  }
  std::set<fs::path> seen;
  std::erase_if(files_, [&seen](const CaptureLabel& file) {
    return !seen.insert(fs::absolute(file.path).lexically_normal()).second;
  });
  std::erase_if(left_out,
                [&seen](const std::string& path) { return seen.contains(fs::absolute(path).lexically_normal()); });
  if (!left_out.empty())
    say(fmt::format("left out {}: a folder with captures gives no other tool's tables. To read those, name them.",
                    first_few(left_out)));
  for (CaptureLabel& file : files_) file.flags = choice_.as_typed();
  if (files_.empty()) fail("there are no captures in {}.", first_few(inputs));
}

std::vector<std::string> Fleet::paths() const {
  std::vector<std::string> all;
  all.reserve(files_.size());
  for (const CaptureLabel& file : files_) all.push_back(file.path);
  return all;
}

std::size_t Fleet::at_once() {
  // One more than the cores, since the results are waited for in order. Each takes memory, so there is a limit.
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(std::min(CPU_COUNT(&cores), 16) + 1)
                                                         : 2;
}

std::unique_ptr<CaptureReader> Fleet::open(std::size_t index, bool needs_arguments) const {
  InputChoice input = choice_;
  input.path = files_[index].path;
  std::unique_ptr<CaptureReader> reader = open_quietly(input, needs_arguments);
  if (!reader->capture().is_whole)
    fail("{} is cut short or damaged. `frametap export --type ftap` makes a whole capture of what it has.", input.path);
  for (const Diagnostic& diagnostic : reader->capture().diagnostics) {
    if (diagnostic.kind == Diagnostic::Kind::loss) warn(fmt::format("in {}: {}", input.path, diagnostic.message));
  }
  if (const Capture& capture = reader->capture(); !capture.is_imported() && !capture.run.started.empty()) {
    const std::string key = fmt::format("{} {} {} {}", capture.run.started, capture.progress.begin.count(),
                                        capture.progress.end.count(), capture.progress.overhead.count());
    const std::lock_guard lock(mutex_);
    if (const std::size_t first = recordings_.try_emplace(key, index).first->second; first != index)
      copies_[index] = first;
  }
  return reader;
}

void Fleet::tell_of_skipped(std::size_t index, const std::string& why) {
  const std::string& path = files_[index].path;
  if (skipped_.try_emplace(index, why).second)
    warn(why.find(path) != std::string::npos ? "skipped a file: " + why : fmt::format("skipped {}: {}", path, why));
}

int Fleet::finish() const {
  if (skipped_.size() == files_.size()) fail("none of the files could be read.");
  if (!copies_.empty()) {
    const auto [copy, first] = *copies_.begin();
    warn(fmt::format("{} is the same recording as {}, and both are counted. There are {} in all.", files_[copy].path,
                     files_[first].path, counted(copies_.size(), "such repeat")));
  }
  if (skipped_.empty()) return 0;
  say(fmt::format("skipped {} of {}.", skipped_.size(), counted(files_.size(), "file")));
  return skipped_some;
}

}  // namespace frametap::inline jobs
