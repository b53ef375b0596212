// The recorder's timestamp queries in one context. Their names share a space with the app's, which always wins.
#pragma once

#include <cstdint>
#include <optional>

#include "recorder/gl/driver.h"

namespace frametap::recorder {

/// The app has put this name into a display list. It becomes a query only when the list is called, and the driver may
/// hand it out until then, so no context's pool takes it.
void avoid_query_name(unsigned name);

class QueryPool {
 public:
  /// Two queries: one for the start of a piece of work, and one for its end.
  using Pair = std::uint32_t;
  enum Edge { start, end };

  struct Storage {
    unsigned names[2];
    bool was_issued[2];
    Pair next_free;
  };

  explicit QueryPool(const TimerDriver& driver) : driver_(&driver) {}

  /// Moves its pairs to larger memory.
  void move_to(Storage* storage, std::uint32_t capacity) {
    for (Pair pair = 0; pair < count_; ++pair) storage[pair] = pairs_[pair];
    pairs_ = storage;
    capacity_ = capacity;
  }

  /// Makes queries until there are this many pairs, as far as there is room.
  void reserve(std::uint32_t pairs);
  /// Nothing if all are in flight, or the context is lost.
  std::optional<Pair> take();
  void give_back(Pair pair);

  void issue(Pair pair, Edge edge);
  /// Both need the query buffer binding to be clear. Only what is available may be read.
  [[nodiscard]] bool is_available(Pair pair, Edge edge) const;
  /// Nothing if the context is lost.
  [[nodiscard]] std::optional<std::uint64_t> read(Pair pair, Edge edge) const;

  /// The app is about to use this name. If it is one of ours, it is replaced but not deleted, and the result is true.
  bool give_up(unsigned name);

 private:
  static constexpr Pair none = UINT32_MAX;
  static constexpr std::uint32_t filter_words = 256;

  void replace_if_avoided(unsigned& name) const;
  void remember(unsigned name) { filter_[name / 64 % filter_words] |= std::uint64_t{1} << name % 64; }

  const TimerDriver* driver_ = nullptr;
  Storage* pairs_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t count_ = 0;
  Pair first_free_ = none;
  std::uint64_t filter_[filter_words];  ///< A name whose bit is clear is not ours. It starts zeroed, in fresh pages.
};

/// Clears the app's query buffer binding for a scope. With one bound, results would be written into that buffer.
class QueryBufferUnbound {
 public:
  explicit QueryBufferUnbound(const TimerDriver& driver);
  ~QueryBufferUnbound();
  QueryBufferUnbound(const QueryBufferUnbound&) = delete;
  QueryBufferUnbound& operator=(const QueryBufferUnbound&) = delete;

  /// False if another context deleted the bound buffer, which could then not be bound again.
  [[nodiscard]] bool succeeded() const { return succeeded_; }

 private:
  const TimerDriver& driver_;
  int buffer_ = 0;
  bool succeeded_ = true;
};

}  // namespace frametap::recorder
