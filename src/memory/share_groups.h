// Which GL contexts of a process share their objects. A group's objects end with the last of its contexts.
#pragma once

#include <map>
#include <memory>

#include "wire/memory_notes.h"

namespace frametap::inline memory {

template <class Group>
class ShareGroups {
 public:
  /// Calls `ended` with each group that goes.
  void apply(const wire::ContextChange& note, auto ended) {
    using Kind = wire::ContextChange::Kind;
    const auto destroy = [&](std::uint64_t context) {
      const auto doomed = contexts_.extract(context);
      if (doomed && doomed.mapped().group.use_count() == 1) ended(*doomed.mapped().group);
    };
    for (auto context = contexts_.begin(); note.kind == Kind::display_terminated && context != contexts_.end();) {
      const auto each = context++;
      if (each->second.display == note.display && !each->second.is_kept) destroy(each->first);
    }
    if (note.kind == Kind::kept) return void(contexts_[note.context].is_kept = true);
    const bool is_kept = contexts_.contains(note.context) && contexts_[note.context].is_kept;
    if (note.kind != Kind::created && is_kept != (note.kind == Kind::released)) return;
    // One that is created may have the handle of one that went with its X display.
    destroy(note.context);
    if (note.kind != Kind::created) return;
    const auto other = contexts_.find(note.shares_with);
    contexts_[note.context] = {note.display, other != contexts_.end() && other->second.group
                                                 ? other->second.group
                                                 : std::make_shared<Group>()};
  }

  Group& of(std::uint64_t context) {
    // It may have been made before a fork.
    std::shared_ptr<Group>& group = contexts_[context].group;
    if (!group) group = std::make_shared<Group>();
    return *group;
  }

 private:
  struct Context {
    std::uint64_t display;
    std::shared_ptr<Group> group;
    bool is_kept = false;
  };

  std::map<std::uint64_t, Context> contexts_;
};

}  // namespace frametap::inline memory
