// The box headed "Summary Report" that a benchmark prints among the rest of its output.
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/isaac/results.h"
#include "import/text/lines.h"
#include "import/text/numbers.h"
#include "model/diagnostics.h"

namespace frametap::isaac {
namespace {

constexpr std::size_t box_width = 50;
constexpr std::size_t most_box_lines = 10'000;

struct BoxLine {
  std::uint64_t number;
  std::string text;
  bool is_rule = false;
};

/// What is between the outer bars. A CI's log may have a time before them, and a terminal's may have colours.
std::optional<std::string_view> inside_box(std::string_view line) {
  const std::size_t first = line.find('|'), last = line.rfind('|');
  if (first == last || (last + 1 < line.size() && !trim(line.substr(last + 1)).empty() && line[last + 1] != '\033'))
    return std::nullopt;
  return text::bare(line.substr(first + 1, last - first - 1));
}

/// The lines of the last report, from below its title. Other output may be among them.
std::optional<std::vector<BoxLine>> last_box(const Descriptor& file, const std::string& path, std::uint64_t& boxes) {
  constexpr std::uint64_t most_strays = 50;
  std::optional<std::vector<BoxLine>> box;
  bool is_open = false;
  text::Lines lines(file, path, 4096);
  for (std::string_view line; lines.next(line);) {
    const std::optional<std::string_view> inner = inside_box(line);
    if (!inner) continue;
    if (*inner == "Summary Report") {
      box.emplace(), is_open = true, ++boxes;
    } else if (box && is_open) {
      const bool is_rule = inner->size() >= 10 && inner->find_first_not_of('-') == std::string_view::npos;
      // After the metadata, a rule that no phase follows is the last.
      if (box->size() > 1)
        is_open =
            lines.number() - box->back().number < most_strays && (!box->back().is_rule || inner->starts_with("Phase:"));
      if (is_open) box->push_back({lines.number(), std::string(*inner), is_rule});
      if (box->size() > most_box_lines) fail("{}, line {}: the summary report has no end.", path, lines.number());
    }
  }
  return box;
}

std::string capitalised(const std::string& word) {
  return word.empty() ? "" : char(std::toupper(word[0])) + word.substr(1);
}

class ReportParser {
 public:
  explicit ReportParser(std::string path) : path_(std::move(path)) {}

  Results parse(const std::vector<BoxLine>& box) && {
    for (auto line = box.begin(); line != box.end();) {
      number_ = line->number;
      std::string text = line->text;
      for (const BoxLine* last = &*line++; line != box.end() && continues(text, *last, *line); last = &*line++) {
        const bool is_inside_word = last->text.size() == box_width && line->text.find(' ') == std::string::npos &&
                                    last->text.size() - last->text.rfind(' ') - 1 + line->text.size() > box_width;
        text += (is_inside_word ? "" : " ") + line->text;
      }
      if (!text.empty() && !line[-1].is_rule) take(text);
    }
    if (box.empty() || !box.back().is_rule)
      results_.diagnostics.emplace_back(
          diagnostics::file_cut_short, 1,
          fmt::format("the summary report in {} breaks off. Figures may be missing.", path_));
    return std::move(results_);
  }

 private:
  /// Long lines are wrapped, with nothing to mark that.
  static bool continues(const std::string& so_far, const BoxLine& last, const BoxLine& next) {
    if (last.is_rule || next.is_rule || last.text.empty() || next.text.empty()) return false;
    if (so_far.find('|') != std::string::npos || next.text.find('|') != std::string::npos) return false;
    const bool did_not_fit = last.text.size() + 1 + std::min(next.text.find(' '), next.text.size()) > box_width;
    const bool starts_entry = next.text.find(": ") != std::string::npos || next.text.ends_with(':');
    return did_not_fit && (!starts_entry || so_far.find(':') == std::string::npos);
  }

  [[nodiscard]] double number_in(std::string_view text, const std::string& name) const {
    const std::optional<double> value = text::parse_number(text, '.');
    if (!value) fail("{}, line {}: {} is '{}', which is not a number.", path_, number_, name, text);
    return *value;
  }

  void take(const std::string& text) {
    if (text.starts_with("Phase:")) {
      phase_ = trim(text.substr(sizeof "Phase"));
      return columns_.clear();
    }
    if (phase_ && text.find('|') != std::string::npos) return take_table_line(text);
    const std::size_t colon = text.ends_with(':') ? text.size() - 1 : text.find(": ");
    if (colon == std::string::npos) return;
    const std::string name = text.substr(0, colon);
    const std::string value(trim(text.substr(colon + 1)));
    if (!phase_) return void(results_.metadata[name] = value);
    if (const std::size_t open = name.rfind(" (");
        name.ends_with(')') && value.find(" / ") != std::string::npos && open != std::string::npos)
      return take_several(name.substr(0, open), name.substr(open + 2, name.size() - open - 3), value);
    const std::size_t end = std::min(value.find(' '), value.size());
    // A script may report text too.
    if (const std::optional<double> number = text::parse_number(value.substr(0, end), '.'))
      results_.figures.push_back({*phase_, name, *number, std::string(trim(value.substr(end)))});
  }

  /// Isaac Lab writes "NAME (min/mean/max): 4 / 5 / 9 ms".
  void take_several(const std::string& name, const std::string& kinds, const std::string& text) {
    const std::vector<std::string> labels = split(kinds, '/');
    const std::vector<std::string> cells = split(text, '/');
    if (cells.size() < labels.size()) fail("{}, line {}: {} has too few numbers.", path_, number_, name);
    std::string last(trim(join({cells.begin() + std::ssize(labels) - 1, cells.end()}, "/")));
    const std::size_t end = std::min(last.find(' '), last.size());
    const std::string unit(trim(last.substr(end)));
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const std::string cell = i + 1 < labels.size() ? std::string(trim(cells[i])) : last.substr(0, end);
      const std::string its_name = fmt::format("{} {}", capitalised(labels[i]), name);
      if (!text::is_missing(cell))
        results_.figures.push_back({phase_.value_or(""), its_name, number_in(cell, its_name), unit});
    }
  }

  void take_table_line(const std::string& text) {
    std::vector<std::string> cells = split(text, '|');
    const std::string first(trim(cells.front()));
    const std::size_t colon = first.find(':');
    const std::size_t label_end = std::min(colon != std::string::npos ? colon + 1 : first.rfind(' '), first.size());
    const std::string label(trim(first.substr(0, label_end)));
    cells.front() = first.substr(label_end);
    for (std::string& cell : cells) cell = std::string(trim(cell));
    if (colon != std::string::npos) {
      is_of_frames_ = label.starts_with("Frametimes");
      columns_ = cells;
      for (std::string& column : columns_) column = capitalised(column);
      return;
    }
    if (cells.size() != columns_.size())
      fail("{}, line {}: the row has {}, and its table has {}.", path_, number_, counted(cells.size(), "cell"),
           counted(columns_.size(), "column"));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string name = fmt::format("{} {}", columns_[i], is_of_frames_ ? label + " Frametime" : "CPU Usage");
      if (!text::is_missing(cells[i]))
        results_.figures.push_back({phase_.value_or(""), name, number_in(cells[i], name), is_of_frames_ ? "ms" : "%"});
    }
  }

  std::string path_;
  std::uint64_t number_ = 0;
  std::optional<std::string> phase_;
  std::vector<std::string> columns_;
  bool is_of_frames_ = false;
  Results results_;
};

/// The blocks headed "PHASE Metrics:", which Isaac Sim logs whether or not it prints a box.
std::optional<Results> read_blocks(const Descriptor& file, const std::string& path) {
  static const RE2 heading(R"((?:.*[\s\]])?(\w+) Metrics:\s*)");
  static const RE2 entry(R"((?:[\d:.TZ-]{19,} )?(\w[^:\[\]]*): (\S+) ?(.*?)\s*)");
  constexpr std::size_t most_figures = 100'000;
  Results results;
  std::string phase;
  text::Lines lines(file, path, 4096);
  for (std::string_view view; lines.next(view) && results.figures.size() < most_figures;) {
    const re2::StringPiece line(view.data(), view.size());
    std::string name, value, unit;
    if (view.find(" Metrics:") != std::string_view::npos && RE2::FullMatch(line, heading, &phase)) {
      // Of two runs in one log, the last counts.
      std::erase_if(results.figures, [&](const Figure& figure) { return figure.phase == phase; });
    } else if (phase.empty() || !RE2::FullMatch(line, entry, &name, &value, &unit)) {
      phase.clear();
    } else if (const auto number = text::parse_number(value, '.');
               number && name.find(' ') == std::string::npos && unit.empty()) {
      results.metadata[name] = value;
    } else if (number) {
      results.figures.push_back({phase, name, *number, unit});
    } else if (name.find(' ') == std::string::npos) {
      results.metadata[name] = unit.empty() ? value : fmt::format("{} {}", value, unit);
    }
  }
  return results.metadata.contains("workflow_name") ? std::optional(std::move(results)) : std::nullopt;
}

}  // namespace

std::optional<Results> read_report(const Descriptor& file, const std::string& path) {
  std::uint64_t boxes = 0;
  const std::optional<std::vector<BoxLine>> box = last_box(file, path, boxes);
  if (!box) return read_blocks(file, path);
  Results results = ReportParser(path).parse(*box);
  if (boxes > 1)
    results.diagnostics.emplace_back(diagnostics::several_reports, boxes - 1,
                                     fmt::format("{} has {} summary reports. Only the last is read.", path, boxes));
  return results;
}

}  // namespace frametap::isaac
