#include "recorder/gl/query_pool.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include <atomic>
#include <iterator>

namespace frametap::recorder {

namespace {

/// A bit for each name, and larger names share them.
constinit std::atomic<std::uint64_t> avoided_names[1024]{};

std::atomic<std::uint64_t>& word_of(unsigned name) { return avoided_names[name / 64 % std::size(avoided_names)]; }

}  // namespace

void avoid_query_name(unsigned name) { word_of(name).fetch_or(std::uint64_t{1} << name % 64); }

/// A name that has been generated and never used is as good to the app as one that was not.
void QueryPool::replace_if_avoided(unsigned& name) const {
  for (std::size_t tries = 64 * std::size(avoided_names);
       tries > 0 && name != 0 && (word_of(name).load() >> name % 64 & 1) != 0; --tries)
    driver_->gen_queries(1, &name);
}

void QueryPool::reserve(std::uint32_t pairs) {
  constexpr std::uint32_t pairs_at_once = 8;
  while (count_ < pairs && count_ + pairs_at_once <= capacity_) {
    unsigned names[2 * pairs_at_once] = {};
    driver_->gen_queries(2 * pairs_at_once, names);
    if (names[0] == 0) return;
    for (unsigned& name : names) replace_if_avoided(name);
    for (std::uint32_t i = 0; i < pairs_at_once; ++i) {
      pairs_[count_] = {{names[2 * i], names[2 * i + 1]}};
      for (const unsigned name : pairs_[count_].names) remember(name);
      give_back(count_++);
    }
  }
}

std::optional<QueryPool::Pair> QueryPool::take() {
  // Many at a time, since making a name waits for the driver's own thread, where it has one.
  if (first_free_ == none) reserve(2 * count_ + (count_ == 0 ? 1 : 0));
  if (first_free_ == none) return std::nullopt;
  const Pair pair = first_free_;
  first_free_ = pairs_[pair].next_free;
  return pair;
}

void QueryPool::give_back(Pair pair) {
  pairs_[pair].next_free = first_free_;
  first_free_ = pair;
}

void QueryPool::issue(Pair pair, Edge edge) {
  driver_->query_counter(pairs_[pair].names[edge], GL_TIMESTAMP);
  pairs_[pair].was_issued[edge] = true;
}

bool QueryPool::is_available(Pair pair, Edge edge) const {
  // A name is no query until it is first used, and asking about it would be an error.
  if (!pairs_[pair].was_issued[edge]) return true;
  unsigned available = 0;
  driver_->get_query_uint(pairs_[pair].names[edge], GL_QUERY_RESULT_AVAILABLE, &available);
  return available != 0;
}

std::optional<std::uint64_t> QueryPool::read(Pair pair, Edge edge) const {
  // A lost context says that every result is available, and then writes none.
  constexpr std::uint64_t untouched = UINT64_MAX;
  std::uint64_t value = untouched;
  driver_->get_query_uint64(pairs_[pair].names[edge], GL_QUERY_RESULT, &value);
  return value != untouched ? std::optional(value) : std::nullopt;
}

bool QueryPool::give_up(unsigned name) {
  if (name == 0 || (filter_[name / 64 % filter_words] >> name % 64 & 1) == 0) return false;
  for (Pair pair = 0; pair < count_; ++pair) {
    for (const Edge edge : {start, end}) {
      unsigned& ours = pairs_[pair].names[edge];
      if (ours != name) continue;
      ours = 0;
      driver_->gen_queries(1, &ours);
      replace_if_avoided(ours);
      remember(ours);
      pairs_[pair].was_issued[edge] = false;
      return true;
    }
  }
  return false;
}

QueryBufferUnbound::QueryBufferUnbound(const TimerDriver& driver) : driver_(driver) {
  if (driver.bind_buffer != nullptr) driver.get_integer(GL_QUERY_BUFFER_BINDING, &buffer_);
  if (buffer_ == 0) return;
  succeeded_ = driver.is_buffer(static_cast<unsigned>(buffer_)) != 0;
  if (succeeded_) driver.bind_buffer(GL_QUERY_BUFFER, 0);
}

QueryBufferUnbound::~QueryBufferUnbound() {
  if (buffer_ != 0 && succeeded_) driver_.bind_buffer(GL_QUERY_BUFFER, static_cast<unsigned>(buffer_));
}

}  // namespace frametap::recorder
