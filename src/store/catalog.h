// Catalog blocks: JSON that adds to, or replaces parts of, what earlier catalog blocks said.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/file.h"
#include "model/capture.h"

namespace frametap::store {

/// Ids count up from 0. An id that was used before replaces that entry; a diagnostic replaces the one of its name.
struct CatalogUpdate {
  std::optional<RunInfo> run;
  std::optional<Progress> progress;
  std::map<NameId, Name> names;
  std::map<ThreadId, Thread> threads;
  std::map<StreamId, StreamInfo> streams;
  std::map<QueueId, Queue> queues;
  std::map<std::string, Diagnostic> diagnostics;
};

/// An id in a row is below these.
struct IdCounts {
  std::size_t names = 0, threads = 0, streams = 0, queues = 0;
};

inline IdCounts counts_of(const Capture& capture) {
  return {capture.names.size(), capture.threads.size(), capture.streams.size(), capture.queues.size()};
}

/// Empty if there is nothing to say.
std::string encode(const CatalogUpdate& update);

/// Throws Malformed.
void apply_catalog(Bytes text, Capture& capture);

}  // namespace frametap::store
