#include "jobs/sides.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include <malloc.h>
#include <mutex>
#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "import/marked.h"
#include "import/registry.h"
#include "jobs/crash_in_log.h"
#include "symbols/naming.h"

namespace frametap::inline jobs {
namespace {

namespace fs = std::filesystem;

/// Of the files of one run, the first of these is read.
constexpr std::string_view run_extensions[] = {".ftap", ".tracy", ".sqlite", ".csv", ".tsv", ".json", ".gz", ".log"};

Digest digest_from(std::unique_ptr<CaptureReader> reader, const DigestOptions& options) {
  if (options.frame_marker.name.empty()) reader = with_kit_frames(std::move(reader));
  if (reader->capture().has_events) reader = with_frames(std::move(reader), options.frame_marker);
  return digest_of(*reader, options);
}

void look_for_crash(const std::string& log, const std::string& stop_text, Digest& run) {
  if (run.was_stopped || run.flaw.kind == Flaw::Kind::app_failed) return;
  if (const std::optional<std::string> crash = crash_in_log(log, stop_text))
    run.flaw = {Flaw::Kind::app_failed, "with " + *crash};
}

bool is_isaac_file(const std::string& stem) { return stem.starts_with("kpis_") || stem.starts_with("metrics_"); }

struct RunFiles {
  std::map<std::size_t, std::string> by_rank;

  [[nodiscard]] std::string log() const {
    const std::string& last = by_rank.rbegin()->second;
    return by_rank.size() > 1 && lower_case(last).ends_with(".log") ? last : "";
  }
};

/// By stem. What other tools leave beside a run is no run of its own.
std::map<std::string, RunFiles> files_in(const fs::path& folder, std::vector<std::string>& left_out) {
  std::map<std::string, RunFiles> runs;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) continue;
    const auto* rank = std::ranges::find(run_extensions, lower_case(path.extension().string()));
    const bool is_packed = path.extension() == ".gz";
    const fs::path stem = is_packed || path.stem().extension() == ".compressed" ? path.stem().stem() : path.stem();
    if (rank == std::end(run_extensions) ||
        (is_packed && path.stem().has_extension() && path.stem().extension() != ".json")) {
      // Its export is read in its place.
      if (path.extension() != ".nsys-rep" || !fs::exists(fs::path(path).replace_extension("sqlite"), error))
        left_out.push_back(path.filename());
    } else {
      runs[stem].by_rank[static_cast<std::size_t>(rank - run_extensions)] = path;
    }
  }
  if (error) fail("cannot read {}: {}.", folder.string(), error.message());

  const bool has_others = std::ranges::any_of(runs, [](const auto& run) { return !is_isaac_file(run.first); });
  const std::map<std::string, RunFiles> all = runs;
  std::erase_if(runs, [&](const auto& run) {
    const std::string& stem = run.first;
    const auto follows = [&](std::string_view end) {
      return stem.ends_with(end) && all.contains(stem.substr(0, stem.size() - end.size()));
    };
    if (follows("_summary") || follows("_kit")) return true;
    if (!is_isaac_file(stem)) return false;
    if (has_others) left_out.push_back(fs::path(run.second.by_rank.begin()->second).filename());
    return has_others || (stem.starts_with("kpis_") && all.contains("metrics_" + stem.substr(5))) ||
           (stem.ends_with("_loading") && all.contains(stem.substr(0, stem.size() - 7) + "benchmark"));
  });
  return runs;
}

void refuse_mixture(const std::string& folder, const char* what, const std::set<std::string>& names) {
  if (names.size() > 1)
    fail("{} mixes the runs of several {}: {}. Put each in a folder of its own.", folder, what,
         first_few({names.begin(), names.end()}));
}

Side side_of_loose_files(const std::string& folder, const ReadingOptions& options) {
  Side side{folder};
  std::vector<std::string> left_out;
  const std::map<std::string, RunFiles> runs = files_in(folder, left_out);
  if (runs.empty())
    fail("{} has no runs: no file in it ends in .ftap, .tracy, .sqlite, .csv, .tsv, .json, .gz or .log.", folder);
  static const RE2 bench_stem(R"(benchmark_(.+)_\d{8}_\d{6}(?:_\d+)?)");
  static const RE2 mangohud_stem(R"((.+)_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)");
  std::set<std::string> by_name, by_content, programs, tools;
  for (const auto& [stem, files] : runs) {
    if (std::string name; RE2::FullMatch(stem, bench_stem, &name)) by_name.insert(name);
    if (std::string name; RE2::FullMatch(stem, mangohud_stem, &name)) programs.insert(name);
  }
  refuse_mixture(folder, "benchmarks", by_name);
  for (const auto& [stem, files] : runs) {
    const Digest& run = side.runs.emplace_back(read_run(files.by_rank.begin()->second, files.log(), options));
    if (run.conditions.contains("benchmarks")) by_content.insert(run.conditions.at("benchmarks"));
    if (const auto command = run.conditions.find("arguments"); command != run.conditions.end())
      programs.insert(fs::path(shell_words(command->second).front()).filename());
    tools.insert(run.tool);
  }
  refuse_mixture(folder, "benchmarks", by_content);
  refuse_mixture(folder, "programs", programs);
  refuse_mixture(folder, "tools", tools);
  std::ranges::sort(left_out);
  if (!left_out.empty())
    side.runs.front().warnings.push_back(fmt::format("in {}, these are not read: {}.", folder, first_few(left_out)));
  return side;
}

Side side_of_folder(const std::string& folder, const ReadingOptions& options) {
  const Results results(folder);
  std::vector<std::string> benchmarks = results.benchmarks();
  if (benchmarks.empty()) return side_of_loose_files(folder, options);
  const bool is_alone = benchmarks.size() == 1;
  if (std::ranges::find(benchmarks, options.benchmark) != benchmarks.end()) benchmarks = {options.benchmark};
  if (benchmarks.size() > 1)
    fail("{} mixes several benchmarks: {}. Name an iteration of one, like {}@ref.", folder, first_few(benchmarks),
         (results.folder() / benchmarks.front()).string());
  const History history = results.known_history(benchmarks.front());
  if (!history.unreadable.empty()) fail("{}", history.unreadable.begin()->second);
  if (history.iterations.size() > 1)
    fail("{} mixes {} of {}. Name one, like {}@ref.", folder, counted(history.iterations.size(), "iteration"),
         benchmarks.front(), (results.folder() / benchmarks.front()).string());
  Side side = side_of(results, history.iterations.front(), options);
  side.name = folder;
  if (!is_alone) return side;
  std::vector<std::string> strays, ignored;
  for (const auto& [stem, files] : files_in(folder, ignored)) {
    const auto& runs = history.iterations.front().runs;
    if (std::ranges::find(runs, stem, &Iteration::Run::stem) == runs.end()) strays.push_back(stem);
  }
  if (!strays.empty())
    side.runs.front().warnings.push_back(
        fmt::format("in {}, these belong to no iteration, and are not read: {}.", folder, first_few(strays)));
  return side;
}

Side side_of_iteration(const fs::path& name, const ReadingOptions& options) {
  const auto [results, iteration] = find_iteration(name, options.output_dir);
  Side side = side_of(results, iteration, options);
  side.name = name.parent_path() / side.name;
  return side;
}

}  // namespace

Digest read_run(const std::string& path, const std::string& log, const ReadingOptions& options) {
  // The sides are read in parallel, but large captures take turns, since each takes about its own size in memory.
  static std::mutex large_files;
  std::unique_lock turn(large_files, std::defer_lock);
  if (std::error_code error; fs::file_size(path, error) > 80 << 20 && !error) turn.lock();
  std::unique_ptr<CaptureReader> recorded = open_capture(path, {options.separator, true});
  if (!options.symbol_folders.empty()) recorded = symbols::with_symbols(std::move(recorded), options.symbol_folders);
  const std::string phase = recorded->capture().run.phase;
  const std::string stop_text = recorded->capture().run.stop_on_output;
  Digest run = digest_from(std::move(recorded), options.digest);
  if (turn) malloc_trim(0);
  if (run.is_printed_by_app && fs::is_regular_file(path)) look_for_crash(path, "", run);
  if (std::error_code ignored;
      log.empty() || run.is_printed_by_app || !fs::exists(log, ignored) || fs::is_empty(log, ignored))
    return run;
  try {
    // First, since a crash may leave a report that cannot be read.
    look_for_crash(log, stop_text, run);
    if (const std::unique_ptr<CaptureReader> reader = open_report_in(log, phase))
      add_reported_figures(run, digest_of(*reader, {}));
  } catch (const Error& error) {
    run.warnings.emplace_back(error.what());
  }
  return run;
}

Side side_of(const Results& results, const Iteration& iteration, const ReadingOptions& options) {
  Side side{iteration.name(), {}, iteration.pairing, iteration.setup.text()};
  const bool is_as_stored = !options.digest.frame_marker.is_given() && options.digest.filter.processes.empty();
  for (const auto& [stem, figures] : iteration.runs) {
    const std::string path = results.file(stem, ".ftap");
    const bool is_there = access(path.c_str(), F_OK) == 0;
    Digest& run = side.runs.emplace_back(is_there ? read_run(path, results.file(stem, ".log"), options) : figures);
    run.path = path;
    run.ended_early = figures.ended_early;
    for (const auto& [name, value] : figures.conditions) run.conditions.emplace(name, value);
    if (is_as_stored && !figures.metrics.empty()) {
      // The capture may give metrics that were not known when the iteration was stored.
      for (const Metric& found : std::exchange(run.metrics, figures.metrics)) {
        if (run.find(found.name) == nullptr) run.metrics.push_back(found);
      }
    }
    if (!is_there)
      run.warnings.push_back(
          fmt::format("captures of {} are gone, so its zones are not known. Its stored figures are used.", side.name));
  }
  if (!iteration.failure.empty()) side.runs.back().flaw = {Flaw::Kind::run_failed, iteration.failure};
  return side;
}

Side read_side(const std::string& name, const ReadingOptions& options) {
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) return side_of_folder(name, options);
  if (names_iteration(name)) return side_of_iteration(name, options);
  if (!fs::exists(name, ignored) && is_benchmark_name(name) &&
      !Results(options.output_dir).history(name).iterations.empty())
    fail("{0} is a benchmark. Name an iteration of it, like {0}@ref, {0}@2 or {0}@last.", name);
  // The log beside a run is that run's.
  fs::path stem = fs::path(name).replace_extension();
  if (stem.extension() == ".compressed") stem.replace_extension();
  const std::string log = stem.string() + ".log";
  return {name, {read_run(name, log != name ? log : "", options)}};
}

std::pair<Results, Iteration> find_iteration(const fs::path& name, const std::string& output_dir) {
  const std::string last_part = name.filename();
  const std::string benchmark = last_part.substr(0, last_part.rfind('@')),
                    which = last_part.substr(benchmark.size() + 1);
  const Results results(name.has_parent_path() ? name.parent_path().string() : output_dir);
  const History history = results.known_history(benchmark);
  const std::int64_t number = parse_integer(which).value_or(0);
  const auto numbered = std::ranges::find(history.iterations, number, &Iteration::number);
  const Iteration* iteration = which == "ref"    ? history.current_reference()
                               : which == "last" ? (history.iterations.empty() ? nullptr : &history.iterations.back())
                               : numbered != history.iterations.end() ? &*numbered
                                                                      : nullptr;
  // One that cannot be read may be the one that is meant.
  const auto unread = number > 0 ? history.unreadable.find(number)
                                 : history.unreadable.upper_bound(iteration != nullptr ? iteration->number : 0);
  if (unread != history.unreadable.end()) fail("{}", unread->second);
  if (iteration == nullptr)
    fail("{} has no iteration {}. After the @ goes ref, last, or a number from `frametap history {}`, up to {}.",
         results.folder().string(), last_part, benchmark, history.next_number() - 1);
  return {results, *iteration};
}

bool names_iteration(const std::string& name) {
  std::error_code ignored;
  return fs::path(name).filename().string().find('@') != std::string::npos && !fs::exists(name, ignored);
}

std::string typical_run(const std::string& name, const ReadingOptions& options) {
  std::vector<Digest> runs = read_side(name, options).runs;
  std::ranges::stable_sort(runs, {}, [](const Digest& run) {
    const Metric* time = run.find(metric::frame_time.name);
    return time != nullptr ? time->sample.value : 0;
  });
  const std::string& path = runs[(runs.size() - 1) / 2].path;
  if (runs.size() > 1)
    say(fmt::format("{} has {}. This is the one with the median frame time, {}.", name, counted(runs.size(), "run"),
                    path));
  return path;
}

std::string file_named(const std::string& name) { return names_iteration(name) ? typical_run(name, {}) : name; }

}  // namespace frametap::inline jobs
