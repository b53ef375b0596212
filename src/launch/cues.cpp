#include "launch/cues.h"

#include <re2/re2.h>

#include "base/error.h"

namespace frametap::inline launch {
namespace {

/// Of a longer line, only the start is matched.
constexpr std::size_t longest_cue_line = 4096;

std::unique_ptr<RE2> compiled(const std::string& pattern) {
  return pattern.empty() ? nullptr : std::make_unique<RE2>(pattern, RE2::Quiet);
}

}  // namespace

void check_line_pattern(const std::string& pattern, int most_groups) {
  const RE2 expression(pattern, RE2::Quiet);
  if (!expression.ok()) fail("'{}' is not a regular expression: {}.", pattern, expression.error());
  if (expression.NumberOfCapturingGroups() > most_groups)
    fail("'{}' has several groups, and only one can be the phase's name. Write the others as (?:...).", pattern);
}

bool EscapeFilter::keeps(char c) {
  if (c == '\033') {
    state_ = State::begun;
  } else if (state_ == State::none) {
    return true;
  } else if (state_ == State::begun ? c == '[' : c < '@') {
    state_ = State::sequence;
  } else if (c >= '0') {
    state_ = State::none;
  }
  return false;
}

CueFinder::CueFinder(const CueOptions& options, Report report)
    : start_(options.start_on_output),
      stop_(options.stop_on_output),
      phase_start_(compiled(options.phases.start)),
      phase_ready_(compiled(options.phases.ready)),
      phase_end_(compiled(options.phases.end)),
      report_(std::move(report)) {}

CueFinder::~CueFinder() = default;

void CueFinder::scan(Stream& stream, std::string_view piece) {
  for (const char c : piece) {
    if (has_stopped_ || (start_.empty() && stop_.empty() && !phase_start_)) break;
    if (!stream.filter.keeps(c)) continue;
    if (c == '\n' || c == '\r') {
      if (phase_start_ && !stream.line.empty()) match_line(stream.line);
      stream.line.clear();
    } else if (stream.line.size() < longest_cue_line) {
      stream.line += c;
    }
    stream.recent += c;
    match_texts(stream);
  }
  stream.recent.erase(0, stream.recent.size() - std::min(stream.recent.size(), std::max(start_.size(), stop_.size())));
}

void CueFinder::match_texts(Stream& stream) {
  const std::string& awaited = start_.empty() ? stop_ : start_;
  if (awaited.empty() || stream.recent.back() != awaited.back() || !stream.recent.ends_with(awaited)) return;
  has_stopped_ = start_.empty();
  start_.clear();
  stream.recent.clear();
  report_(has_stopped_ ? Cue::stop : Cue::start, "");
}

void CueFinder::match_line(const std::string& line) {
  std::string name;
  if (phase_start_->NumberOfCapturingGroups() > 0 ? RE2::PartialMatch(line, *phase_start_, &name)
                                                  : RE2::PartialMatch(line, *phase_start_)) {
    report_(Cue::phase_start, name);
  } else if (phase_ready_ && RE2::PartialMatch(line, *phase_ready_)) {
    report_(Cue::phase_ready, "");
  } else if (phase_end_ && RE2::PartialMatch(line, *phase_end_)) {
    report_(Cue::phase_end, "");
  }
}

std::string without_escapes(std::string_view line) {
  std::string plain;
  EscapeFilter filter;
  for (const char c : line) {
    if (filter.keeps(c)) plain += c;
  }
  return plain;
}

}  // namespace frametap::inline launch
