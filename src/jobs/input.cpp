#include "jobs/input.h"

#include "base/message.h"
#include "base/text.h"
#include "import/marked.h"
#include "import/registry.h"
#include "symbols/naming.h"

namespace frametap::inline jobs {

std::string InputChoice::as_typed() const {
  std::vector<std::string> flags;
  if (!frame_marker.name.empty()) flags.push_back(shell_line({"--frame-marker", frame_marker.name}));
  if (frame_marker.every != 0) flags.push_back(fmt::format("--frame-marker-every {}", frame_marker.every));
  if (!filter.as_typed.empty()) flags.push_back(filter.as_typed);
  return join(flags, " ");
}

std::unique_ptr<CaptureReader> open_quietly(const InputChoice& input, bool needs_arguments) {
  std::unique_ptr<CaptureReader> reader = open_capture(input.path, {input.separator, !needs_arguments});
  reader = with_frames(std::move(reader), input.frame_marker);
  if (!input.symbol_folders.empty()) reader = symbols::with_symbols(std::move(reader), input.symbol_folders);
  return reader;
}

std::unique_ptr<CaptureReader> open_chosen(const InputChoice& input, bool needs_arguments) {
  std::unique_ptr<CaptureReader> reader = open_quietly(input, needs_arguments);
  warn_of_losses(reader->capture().diagnostics);
  return reader;
}

void warn_of_losses(const std::vector<Diagnostic>& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.kind == Diagnostic::Kind::loss) warn(diagnostic.message);
  }
}

}  // namespace frametap::inline jobs
