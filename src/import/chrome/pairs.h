// Makes spans of the events that only begin or end one. A trace need not have them in order.
#pragma once

#include "import/events/event_sorter.h"

namespace frametap::chrome {

/// Such threads are numbered from here on, above any that Linux gives out.
inline constexpr std::int64_t first_made_up_id = 1 << 30;

class Pairs {
 public:
  /// An end has no_name, and may have no `text`. Those with a `task` pair within it, whatever their threads.
  void add(ThreadId thread, Nanoseconds time, NameId name, std::string_view text, std::optional<std::uint64_t> task);
  void add_unpaired() { ++unpaired_; }

  void give_to(EventSorter& sorter) &&;

 private:
  using StackKey = std::pair<bool, std::uint64_t>;

  struct Edge {
    Nanoseconds time;
    std::uint64_t owner;   ///< Its task, or else its thread.
    std::uint64_t number;  ///< From 1. An end has that of the beginning which it would close in the file's order.
    NameId name;
    ThreadId thread;
    std::uint32_t text_hash;  ///< 0 for no text.
    bool is_async;
  };

  static std::size_t partner_of(const Edge& end, const std::vector<Edge>& open);

  ExternalSorter<Edge, ByMember<&Edge::time>> edges_;
  std::map<StackKey, std::vector<std::uint64_t>> open_in_file_;
  std::size_t count_open_in_file_ = 0;
  std::uint64_t begun_ = 0;
  std::uint64_t unpaired_ = 0;
};

}  // namespace frametap::chrome
