#include "collect/target.h"

#include "base/error.h"

namespace frametap::inline collect {

void Target::write_progress(Nanoseconds time, Nanoseconds overhead, std::uint64_t lost_events) {
  store::Writer& writer = builder.writer();
  if (writer.error() != 0 && !findings.has(Finding::write_failed))
    findings.add(Finding::write_failed, describe_errno(writer.error()));
  const Nanoseconds end = std::min(time, window.end());
  writer.catalog().progress = {std::min(window.begin(), end), end, overhead, lost_events + builder.lost_count()};
  for (Diagnostic& diagnostic : findings.take_changed()) writer.catalog().diagnostics[diagnostic.name] = diagnostic;
  writer.write_catalog();
}

}  // namespace frametap::inline collect
