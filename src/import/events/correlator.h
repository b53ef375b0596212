// Pairs work on a GPU with the call that launched it, by the number that a profiler gave to both.
#pragma once

#include <optional>

#include "base/external_sorter.h"
#include "model/capture.h"

namespace frametap::inline importers {

enum class Ticket : std::uint64_t { none = UINT64_MAX };

/// Numbers count for each process and API, from 1. Profilers keep them in 32 bits.
inline Ticket ticket_for(ProcessId process, Api api, std::optional<std::int64_t> number) {
  constexpr int number_bits = 38;
  if (number.value_or(0) == 0) return Ticket::none;
  const std::uint64_t scope = std::uint64_t{index_of(process)} << 6 | static_cast<std::uint64_t>(api);
  return Ticket{scope << number_bits | static_cast<std::uint64_t>(number.value_or(0)) % (1ULL << number_bits)};
}

/// All the work comes first, in any order. Of several calls with one ticket, the first is taken.
template <class Call, class Work>
class Correlator {
 public:
  void add_work(Ticket ticket, const Work& work) {
    work_.add({ticket, work});
    may_be_wanted_.resize(filter_bits);
    may_be_wanted_[bit_for(ticket)] = true;
  }
  void add_call(Ticket ticket, const Call& call) {
    if (ticket != Ticket::none && !may_be_wanted_.empty() && may_be_wanted_[bit_for(ticket)])
      calls_.add({ticket, call});
  }
  /// For a file that does not have its work first.
  void want_all_calls() { may_be_wanted_.assign(filter_bits, true); }

  /// Calls `visit(work, call)` for all the work, with null for a call that is not known.
  template <class Visit>
  void pair_up(Visit visit) && {
    const Entry<Call>* call = calls_.next();
    while (const Entry<Work>* work = work_.next()) {
      while (call != nullptr && call->ticket < work->ticket) call = calls_.next();
      visit(work->value, call != nullptr && call->ticket == work->ticket ? &call->value : nullptr);
    }
  }

 private:
  static constexpr std::size_t filter_bits = 1 << 25;

  template <class T>
  struct Entry {
    Ticket ticket;
    T value;
  };

  static std::size_t bit_for(Ticket ticket) { return static_cast<std::size_t>(ticket) % filter_bits; }

  ExternalSorter<Entry<Call>, ByMember<&Entry<Call>::ticket>> calls_;
  ExternalSorter<Entry<Work>, ByMember<&Entry<Work>::ticket>> work_;
  std::vector<bool> may_be_wanted_;  ///< Most calls launch nothing, and need not be sorted.
};

}  // namespace frametap::inline importers
