// A process's GL objects. Each belongs to a group of contexts that share, and ends with the last of them.
#pragma once

#include <map>

#include "memory/gl_storage.h"
#include "memory/share_groups.h"

namespace frametap::inline memory {

class GlObjects {
 public:
  explicit GlObjects(Ledger& ledger) : ledger_(ledger) {}

  void apply(const wire::ContextChange& note);
  /// Returns false if it had to guess the size of the format.
  bool apply(const wire::GlObject& note);
  void apply(const wire::ObjectLabel& note);

 private:
  using Key = std::pair<wire::ObjectKind, std::uint64_t>;
  using Group = std::map<Key, GlStorage>;

  void count(const Group::value_type& object, void (Ledger::*how)(const Holding&));
  template <class Change>
  void change(std::uint64_t context, Key key, Change how);

  Ledger& ledger_;
  ShareGroups<Group> groups_;
};

}  // namespace frametap::inline memory
