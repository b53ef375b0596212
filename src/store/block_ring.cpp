#include "store/block_ring.h"

#include <set>

namespace frametap::store {
namespace {

/// What the heap and the containers take beside the content.
constexpr std::size_t cost_of_block = 128, cost_of_thread = 256;

template <class Row>
constexpr bool is_lasting = std::is_same_v<Row, CodeModule> || std::is_same_v<Row, CodeAddress> ||
                            std::is_same_v<Row, CodeName> || std::is_same_v<Row, IntervalChange>;

template <class Id, class Entry, class Update>
void apply_entries(const std::map<Id, Update>& updates, ById<Id, Entry>& entries) {
  for (const auto& [id, update] : updates) {
    while (entries.size() <= index_of(id)) entries.add({});
    static_cast<Update&>(entries[id]) = update;
  }
}

}  // namespace

BlockRing::KeptThread& BlockRing::use(ThreadId id) {
  const auto [entry, is_new] = threads_.try_emplace(id);
  if (is_new) next_cost_ += cost_of_thread;
  threads_ever_ = std::max<std::size_t>(threads_ever_, index_of(id) + 1);
  // The row is from before the next advance(), which is soon.
  entry->second.last_used = now_ + std::chrono::seconds(1);
  return entry->second;
}

bool BlockRing::takes(const CatalogUpdate& update) {
  if (update.run) catalog_.run = *update.run;
  if (update.progress) catalog_.progress = *update.progress;
  apply_entries(update.names, catalog_.names);
  apply_entries(update.streams, catalog_.streams);
  apply_entries(update.queues, catalog_.queues);
  for (const auto& [id, thread] : update.threads) use(id).thread = thread;
  for (const auto& entry : update.diagnostics) {
    std::erase_if(catalog_.diagnostics, [&](const Diagnostic& older) { return older.name == entry.first; });
    catalog_.diagnostics.push_back(entry.second);
  }
  return true;
}

bool BlockRing::takes(StoredTables::AnyRows any) {
  const auto take = [this]<class Row>(const std::vector<Row>* rows) {
    if constexpr (std::is_same_v<Row, StackNode>) {
      nodes_.insert(nodes_.end(), rows->begin(), rows->end());
      next_cost_ += rows->size() * sizeof(Row);
      return true;
    } else if constexpr (is_lasting<Row>) {
      auto& all = std::get<std::vector<Row>>(lasting_);
      all.insert(all.end(), rows->begin(), rows->end());
      return true;
    } else {
      ThreadId last = no_thread;
      for (const Row& row : *rows)
        for_each_id<ThreadId>(row, [&](ThreadId id) { std::exchange(last, id) != id ? void(use(id)) : void(); });
      return false;
    }
  };
  return std::visit(take, any);
}

int BlockRing::write(Bytes block) {
  Bytes payload = block;
  const BlockType type = take_struct<BlockHeader>(payload).type;
  if (type == BlockType::end) return 0;
  if (type == BlockType::spans) use(ThreadId{take_struct<RowsHeader>(payload).owner});
  blocks_.push_back({std::make_shared<const std::vector<std::uint8_t>>(block.begin(), block.end()),
                     block.size() + cost_of_block + std::exchange(next_cost_, 0), dropped_nodes_ + nodes_.size(),
                     Nanoseconds::max()});
  bytes_ += blocks_.back().cost;
  return 0;
}

void BlockRing::advance(Nanoseconds now, Nanoseconds keep_from) {
  now_ = now;
  for (auto block = blocks_.rbegin(); block != blocks_.rend() && block->before > now; ++block) block->before = now;
  while (!blocks_.empty() && blocks_.front().before < keep_from) drop_oldest();
  for (; !blocks_.empty() && bytes_ > most_bytes_; pushed_out_until_ = complete_from_) drop_oldest();
  if (threads_.size() > most_threads_) forget_threads();
}

void BlockRing::drop_oldest() {
  const Block oldest = std::move(blocks_.front());
  blocks_.pop_front();
  bytes_ -= oldest.cost;
  complete_from_ = oldest.before;
  // A stack may add to the collector's nodes after it has counted them.
  for (; dropped_nodes_ + StackNode::most_remembered * 11 / 10 < oldest.nodes; ++dropped_nodes_) nodes_.pop_front();

  Bytes payload = *oldest.bytes;
  const BlockType type = take_struct<BlockHeader>(payload).type;
  if (type == BlockType{CounterSample::table.block_type}) keep_levels(payload);
  if (type != BlockType::presents) return;
  const auto rows = take_struct<RowsHeader>(payload);
  const StreamId stream{rows.owner};
  const std::int64_t first_frame = catalog_.streams[stream].first_frame + (dropped_frames_[stream] += rows.count);
  // Of the swap intervals that were set before, only the last still holds.
  auto& changes = std::get<std::vector<IntervalChange>>(lasting_);
  const auto is_before = [&](const IntervalChange& each) {
    return each.stream == stream && each.change.from_frame <= first_frame;
  };
  const auto last = std::find_if(changes.rbegin(), changes.rend(), is_before);
  if (last != changes.rend())
    changes.erase(std::remove_if(changes.begin(), last.base() - 1, is_before), last.base() - 1);
}

void BlockRing::keep_levels(Bytes payload) {
  std::vector<CounterSample> samples;
  codec_.unpack(payload, {.names = catalog_.names.size(), .threads = threads_ever_}, &samples);
  for (const CounterSample& sample : samples) {
    const std::pair key(threads_[sample.thread].thread.process, sample.name);
    sample.value == 0 && sample.objects.value_or(0) == 0 && catalog_.names[sample.name].category != category::counter
        ? void(levels_.erase(key))
        : void(levels_[key] = sample);
  }
}

void BlockRing::forget_threads() {
  // Memory goes back to 0 when a process ends, but its counters do not.
  std::erase_if(levels_, [this](const auto& entry) {
    Thread first = threads_.at(entry.second.thread).thread;
    first.tid = first.pid;
    return catalog_.names[entry.second.name].category == category::counter && !is_alive_(first);
  });
  std::set<ThreadId> with_levels;
  for (const auto& [key, sample] : levels_) with_levels.insert(sample.thread);
  std::erase_if(threads_, [&](const auto& entry) {
    const auto& [id, kept] = entry;
    return kept.last_used < complete_from_ && !with_levels.contains(id) && !is_alive_(kept.thread);
  });
  most_threads_ = threads_.size() * 5 / 4 + 4096;
}

Snapshot::Contents BlockRing::contents() const {
  Snapshot::Contents all{catalog_, {}, threads_ever_, dropped_nodes_, {}, lasting_};
  for (const auto& [id, count] : dropped_frames_) all.capture.streams[id].first_frame += count;
  for (const Block& block : blocks_) all.blocks.push_back(block.bytes);
  std::get<std::vector<StackNode>>(all.rows).assign(nodes_.begin(), nodes_.end());
  auto& levels = std::get<std::vector<CounterSample>>(all.rows);
  for (const auto& [key, sample] : levels_) levels.push_back(sample);
  std::ranges::stable_sort(levels, {}, &CounterSample::time);
  // A process's memory goes by its first thread.
  std::set<ThreadId> with_levels;
  for (const CounterSample& sample : levels) with_levels.insert(sample.thread);
  for (const auto& [id, kept] : threads_) {
    if (kept.last_used >= complete_from_ || with_levels.contains(id) || is_alive_(kept.thread))
      all.threads.emplace_back(id, kept.thread);
  }
  return all;
}

}  // namespace frametap::store
