#include "cli/capture_range.h"

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline cli {
namespace {

/// NAME, NAME@DOMAIN or NAME@*, where \@ is an @ of the text's own.
CaptureRange parse_range(const std::string& text) {
  CaptureRange range{text, "", ""};
  std::string* part = &range.name;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '@' && part == &range.name) {
      part = &range.domain.emplace();
    } else {
      *part += text[text.compare(at, 2, "\\@") == 0 ? ++at : at];
    }
  }
  if (range.domain == "*") range.domain.reset();
  if (range.name.empty()) fail("--capture-range nvtx needs the range's name, as in -p NAME or -p NAME@DOMAIN.");
  return range;
}

}  // namespace

CaptureRangeFlags::CaptureRangeFlags(Flags& flags) {
  flags.add("-c,--capture-range", "nvtx", "Record only inside the NVTX range or zone that -p names.",
            [this](const std::string& value) { trigger_ = lower_case(value); });
  flags.add("-p,--nvtx-capture", "NAME", "That range: NAME, NAME@DOMAIN or NAME@*.",
            [this](const std::string& value) { range_ = value; });
  flags.add("--capture-range-end", "WHAT",
            "stop-shutdown (the default) ends the app with it, stop does not, and none records on.",
            [this](const std::string& value) { end_ = lower_case(value); });
  flags.offer("--capture-range", one_of({"nvtx"}));
  flags.offer("--capture-range-end", one_of({"stop-shutdown", "stop", "none", "repeat"}));
}

void CaptureRangeFlags::apply(RecordingOptions& options, std::vector<std::string>& ignored) const {
  if (trigger_ != "nvtx") {
    if (!trigger_.empty() && trigger_ != "none") ignored.push_back("--capture-range " + trigger_);
    if (!range_.empty()) ignored.emplace_back("--nvtx-capture without --capture-range nvtx");
    return;
  }
  CaptureRange& range = options.window.range.emplace(parse_range(range_));
  const std::vector<std::string> parts = split(end_, ':');
  const std::string& action = parts.front();
  const bool repeats = action == "repeat" || action == "repeat-shutdown";
  const std::optional<std::int64_t> count = parts.size() > 1 ? parse_integer(parts[1]) : std::nullopt;
  if (parts.size() > 1 ? !repeats || count < 1
                       : !repeats && action != "none" && action != "stop" && action != "stop-shutdown")
    fail("--capture-range-end '{}' is not stop-shutdown, stop, none, repeat[:N] or repeat-shutdown:N.", end_);
  if (repeats || action == "none") range.count = count;
  options.range_ends_app = action.ends_with("shutdown");
}

}  // namespace frametap::inline cli
