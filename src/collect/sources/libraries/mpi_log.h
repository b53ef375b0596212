// The source of the peers, tags and sizes of MPI's calls.
#pragma once

#include <map>

#include "collect/source.h"
#include "wire/library_notes.h"

namespace frametap::inline collect {

class MpiLog final : public Source {
 public:
  explicit MpiLog(Target& target) : target_(target) {}

  void take(const Note& note) override {
    if (const auto rank = note.as<wire::MpiRank>()) ranks_[note.process()] = rank->rank;
    const auto call = note.as<wire::MpiArguments>();
    if (!call || !wire::is_of_library(call->function)) return;
    const Nanoseconds end = std::max(note.time, target_.past_time(call->end));
    if (!target_.window.contains(note.time, end)) return;
    const auto known = [](std::int64_t value) { return value >= 0 ? OptionalInt64(value) : std::nullopt; };
    const auto rank = ranks_.find(note.process());
    target_.builder.add(
        MpiCall{{note.time, end - note.time, target_.builder.name_of(call->function), note.track.pending.thread},
                known(call->tag),
                known(rank != ranks_.end() ? rank->second : -1),
                known(call->peer),
                known(call->root),
                known(call->size),
                known(call->sent),
                known(call->received)});
  }
  void forget(ProcessId process) override { ranks_.erase(process); }

 private:
  Target& target_;
  std::map<ProcessId, std::int64_t> ranks_;
};

}  // namespace frametap::inline collect
