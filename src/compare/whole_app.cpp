#include "compare/whole_app.h"

#include <numeric>
#include "base/text.h"

namespace frametap::inline compare {
namespace {

/// A counter that is read now and then.
void add_instructions(const Analysis& analysis, Batches& batches, Digest& digest) {
  Tally tally;
  InstructionCount last;
  for_each_row<InstructionCount>(analysis.reader, [&](const InstructionCount& next) {
    if (next.time < last.time || next.total < last.total) return;
    batches.add(last.time, next.time - last.time, static_cast<double>(next.total - last.total), tally);
    last = next;
  });
  // It covers all processes, and is of no use if it broke off.
  if (last.total > 0 && last.time >= batches.end() && analysis.filter.processes.empty())
    digest.metrics.emplace_back(metric::instructions, batches.per_frame(tally.batches));
}

}  // namespace

void add_call_counts(const Capture& capture, const Batches& batches, const ById<NameId, Tally>& calls, Digest& digest) {
  if (batches.empty()) return;
  Batches::Sums all{}, draws{};
  bool has_calls = false;
  for (const NameId id : calls.ids()) {
    const Name& name = capture.names[id];
    if (name.category.role != Role::call || info(name.category.api).layer != Layer::graphics || calls[id].count == 0)
      continue;
    has_calls = has_calls || was_traced(capture, name.category.api);
    const Batches::Sums& its = calls[id].starts;
    std::ranges::transform(all, its, all.begin(), std::plus());
    if (name.traits.draw) std::ranges::transform(draws, its, draws.begin(), std::plus());
    digest.calls[name.text] = batches.per_frame(its);
  }
  if (!has_calls) return digest.calls.clear();
  digest.metrics.emplace_back(metric::calls, batches.per_frame(all));
  // A command buffer that was recorded before the frames draws with no further calls.
  if (const Sample count = batches.per_frame(draws); count.value > 0 || main_api(capture) != Api::vulkan)
    digest.metrics.emplace_back(metric::draws, count);
}

void add_process_cpu_time(const Analysis& analysis, Digest& digest) {
  Batches batches(analysis.capture, analysis.selection);
  if (batches.empty()) return;
  Tally tally;
  for_each_row<StateSpan>(analysis.reader, [&](const StateSpan& span) {
    if (analysis.selection.keeps(span.thread))
      batches.add(span.start, span.duration, 1e3 * to_seconds(span.working()), tally);
  });
  if (const Sample time = batches.per_frame(tally.batches); time.value > 0)
    digest.metrics.emplace_back(metric::process_cpu_time, time);
}

void add_uploads_and_instructions(const Analysis& analysis, Digest& digest) {
  Batches batches(analysis.capture, analysis.selection);
  if (batches.empty()) return;
  // Vulkan apps write to mapped memory, which no call shows.
  if (analysis.capture.run.counts_uploads && digest.find(metric::calls.name) != nullptr &&
      main_api(analysis.capture) == Api::opengl) {
    Tally tally;
    for_each_row<Upload>(analysis.reader, [&](const Upload& upload) {
      if (analysis.selection.keeps(upload.thread))
        batches.add(upload.time, {}, static_cast<double>(upload.bytes), tally);
    });
    digest.metrics.emplace_back(metric::uploaded_bytes, batches.per_frame(tally.batches));
  }
  add_instructions(analysis, batches, digest);
}

void add_energy(const Analysis& analysis, Digest& digest) {
  const std::vector<double> energies = analysis.frame_energies();
  if (energies.empty()) return;
  const std::ptrdiff_t count = std::min<std::ptrdiff_t>(Batches::Sums().size(), std::ssize(energies));
  const auto mean_of = [&](std::ptrdiff_t first_batch, std::ptrdiff_t last_batch) {
    const auto first = energies.begin() + first_batch * std::ssize(energies) / count;
    const auto last = energies.begin() + last_batch * std::ssize(energies) / count;
    return 1000 * std::accumulate(first, last, 0.0) / static_cast<double>(last - first);
  };
  std::vector<double> means(count);
  for (std::ptrdiff_t batch = 0; batch < count; ++batch) means[batch] = mean_of(batch, batch + 1);
  if (const double mean = mean_of(0, count); mean > 0)
    digest.metrics.emplace_back(metric::energy, Sample{mean, error_from_batches(means, mean)});
}

void add_figure(const MetricId& kind, const std::string& name, const Sample& sample, Digest& digest) {
  std::string unique = valid_utf8(trim(name));
  while (digest.find(unique) != nullptr) unique.insert(0, "App's ");
  digest.metrics.emplace_back(kind, sample).name = unique;
}

}  // namespace frametap::inline compare
