#include "bench/results.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/output_files.h"
#include "base/text.h"
#include "import/registry.h"
#include "import/text/lines.h"
#include "system/machine.h"

namespace frametap::inline bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_iteration = 128 << 20;

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    paths.push_back(entry->path());
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    fail("cannot read {}: {}.", folder.string(), error.message());
  return paths;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (folder.empty() || fs::is_directory(folder, error)) return;
  make_folder(folder.parent_path());
  const int failure = create_folder(folder);
  if (failure != 0 && !fs::is_directory(folder, error))
    fail("cannot make the folder {}: {}. Choose another with --output-dir.", folder.string(), describe_errno(failure));
}

template <class Test>
const Iteration* last_of(const std::vector<Iteration>& iterations, Test test) {
  const auto found = std::find_if(iterations.rbegin(), iterations.rend(), test);
  return found != iterations.rend() ? &*found : nullptr;
}

}  // namespace

std::int64_t History::next_number() const {
  return 1 + std::max(iterations.empty() ? 0 : iterations.back().number,
                      unreadable.empty() ? 0 : unreadable.rbegin()->first);
}

const Iteration* History::reference(const Setup& setup) const {
  return last_of(iterations, [&](const Iteration& each) { return each.is_baseline && each.setup == setup; });
}

const Iteration* History::latest(const Setup& setup) const {
  return last_of(iterations, [&](const Iteration& each) { return each.failure.empty() && each.setup == setup; });
}

const Iteration* History::current_reference() const {
  const Iteration* last = last_of(iterations, [](const Iteration& each) { return each.failure.empty(); });
  return last != nullptr ? reference(last->setup) : nullptr;
}

Results::Results(const std::string& folder)
    : folder_(folder.empty() ? find_config().value_or("").parent_path() / "frametap-results" : fs::path(folder)) {}

std::vector<std::string> Results::benchmarks() const {
  std::vector<std::string> names;
  for (const fs::path& path : entries_of(folder_ / "history")) {
    if (!entries_of(path).empty()) names.push_back(path.filename());
  }
  std::ranges::sort(names);
  return names;
}

History Results::history(const std::string& benchmark, IterationPart part) const {
  History history;
  for (const fs::path& path : entries_of(history_folder(benchmark))) {
    const std::int64_t number = parse_integer(path.stem().string()).value_or(0);
    if (number < 1 || number > INT32_MAX || path.extension() != ".json") continue;
    try {
      Iteration iteration = parse_iteration(text::read_all(open_input(path).file, path, largest_iteration), path, part);
      iteration.benchmark = benchmark, iteration.number = number;
      history.iterations.push_back(std::move(iteration));
    } catch (const Error& error) {
      history.unreadable[number] = error.what();
    }
  }
  std::ranges::sort(history.iterations, {}, &Iteration::number);
  return history;
}

History Results::known_history(const std::string& benchmark, IterationPart part) const {
  History found = is_benchmark_name(benchmark) ? history(benchmark, part) : History();
  if (found.next_number() > 1) return found;
  const std::vector<std::string> known = benchmarks();
  if (known.empty())
    fail("{} has no results. `frametap bench {}` makes them, and --output-dir names another folder.", folder_.string(),
         benchmark);
  std::vector<std::string> phases = known;
  std::erase_if(phases, [&benchmark](const std::string& name) { return !name.starts_with(benchmark + '.'); });
  if (!phases.empty())
    fail("{} has no results of '{}' as a whole. Name one of these, which may be its phases: {}.", folder_.string(),
         benchmark, first_few(phases));
  fail("{} has no results of '{}'.{} It has: {}.", folder_.string(), benchmark, suggestion(benchmark, known),
       first_few(known));
}

Descriptor Results::claim(std::string& stem) const {
  make_folder(folder_);
  const std::string wanted = stem;
  for (int number = 2;; stem = fmt::format("{}_{}", wanted, number++)) {
    const auto is_taken = [&](const char* extension) { return access(file(stem, extension).c_str(), F_OK) == 0; };
    if (is_taken(".ftap") || is_taken(".csv") || is_taken(".tracy")) continue;
    if (std::optional<Descriptor> log = create_new_file(file(stem, ".log"))) {
      fcntl(log->get(), F_SETFL, O_APPEND);
      return std::move(*log);
    }
  }
}

Descriptor Results::lock(const std::string& benchmark) const {
  make_folder(history_folder(benchmark));
  Descriptor folder(open(history_folder(benchmark).c_str(), O_RDONLY | O_CLOEXEC));
  // Where the file system has no locks, two iterations may both be taken for the first. Neither is lost.
  flock(folder.get(), LOCK_EX);
  return folder;
}

void Results::add(Iteration& iteration) const {
  const fs::path folder = history_folder(iteration.benchmark);
  const std::string draft = folder / fmt::format(".draft-{}-{}", host_name(), getpid());
  for (int error = EEXIST; error != 0; iteration.number += error == EEXIST ? 1 : 0) {
    const std::string path = folder / fmt::format("{}.json", iteration.number);
    const std::string text = to_json(iteration);
    remove_file(draft);
    const Descriptor file = create_new_file(draft).value_or(Descriptor());
    error = write_all(file, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
    if (error == 0 && fsync(file.get()) != 0 && errno != EINVAL) error = errno;
    // A link replaces nothing. Not every file system has them.
    if (error == 0 && link_file(draft, path) != 0)
      error = access(path.c_str(), F_OK) == 0 ? EEXIST : rename_file(draft, path);
    remove_file(draft);
    if (error != 0 && error != EEXIST) fail("cannot write {}: {}.", path, describe_errno(error));
  }
}

}  // namespace frametap::inline bench
