// Finds cues in the app's output: the texts that open and close the window, and the lines that mark a benchmark's
// phases.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace frametap::inline launch {

enum class Cue { start, stop, phase_start, phase_ready, phase_end };

struct CueOptions {
  /// Regular expressions for lines of the app's output. Each may be empty.
  struct Phases {
    std::string start;
    std::string ready;
    std::string end;
  };

  std::string start_on_output;  ///< Empty for none.
  std::string stop_on_output;   ///< Empty for none.
  Phases phases;                ///< The first phase takes the place of `start_on_output`.

  [[nodiscard]] bool starts_on_output() const { return !start_on_output.empty() || !phases.start.empty(); }
};

/// Fails unless `pattern` is a regular expression with at most `most_groups` capturing groups.
void check_line_pattern(const std::string& pattern, int most_groups = INT32_MAX);

/// Takes colour codes and other escape sequences out of a stream, whatever pieces it comes in.
class EscapeFilter {
 public:
  /// Whether the stream's next byte is text.
  bool keeps(char c);

 private:
  enum class State { none, begun, sequence };
  State state_ = State::none;
};

/// The same for one whole line.
std::string without_escapes(std::string_view line);

class CueFinder {
 public:
  /// What is kept of one stream from one piece to the next.
  struct Stream {
    EscapeFilter filter;
    std::string recent;
    std::string line;
  };
  /// The name is that of a phase that starts, and otherwise empty.
  using Report = std::function<void(Cue, std::string_view name)>;

  CueFinder(const CueOptions& options, Report report);
  ~CueFinder();
  CueFinder(const CueFinder&) = delete;
  CueFinder& operator=(const CueFinder&) = delete;

  /// The stop text counts only after the start text, and nothing counts after the stop text.
  void scan(Stream& stream, std::string_view piece);

 private:
  void match_texts(Stream& stream);
  void match_line(const std::string& line);

  std::string start_;  ///< Emptied once it was found.
  std::string stop_;
  bool has_stopped_ = false;
  std::unique_ptr<re2::RE2> phase_start_, phase_ready_, phase_end_;
  Report report_;
};

}  // namespace frametap::inline launch
