// Gives the rows of a trace in order, whatever their number and the order in which they are found.
#pragma once

#include <memory>

#include "base/external_sorter.h"
#include "base/table.h"

namespace frametap::inline reports {

template <class T>
class SortedRows {
 public:
  void add(Nanoseconds time, const T& value) { sorter_->add({time, value}); }

  /// `describe` makes a row of a value.
  template <class Describe>
  RowSource rows(Describe describe) && {
    return [sorter = std::move(sorter_), describe = std::move(describe)](Row& row) {
      const Entry* entry = sorter->next();
      if (entry != nullptr) row = describe(entry->value);
      return entry != nullptr;
    };
  }

 private:
  struct Entry {
    Nanoseconds time;
    T value;
  };
  using Entries = ExternalSorter<Entry, ByMember<&Entry::time>>;

  std::shared_ptr<Entries> sorter_ = std::make_shared<Entries>();
};

}  // namespace frametap::inline reports
