#include "export/folded.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "export/byte_buffer.h"

namespace frametap::inline exports {

std::size_t write_folded(const Analysis& analysis, std::FILE* out) {
  std::map<std::pair<ThreadId, StackId>, Nanoseconds> sums;
  for_each_row<StackSample>(analysis.reader, [&](const StackSample& sample) {
    if (sample.kind == StackSample::Kind::cpu && analysis.selection.keeps(sample))
      sums[{sample.thread, sample.stack}] += sample.weight;
  });
  const CallStacks& stacks = analysis.stacks();
  const RE2 pattern(analysis.filter.match);
  std::map<std::string, Nanoseconds> lines;
  for (const auto& [key, time] : sums) {
    const std::vector<StackFrame> frames = stacks.frames_of(key.second);
    if (std::ranges::none_of(frames,
                             [&](StackFrame each) { return RE2::PartialMatch(stacks[each.function].name, pattern); }))
      continue;
    const Thread& thread = analysis.capture.threads[key.first];
    const std::string name = thread.name.empty() ? std::to_string(thread.tid) : join(split(thread.name, ';'), ",");
    lines[printable(name + ';' + stacks.folded(frames))] += time;
  }
  ByteBuffer buffer(out);
  for (const auto& [stack, time] : lines)
    buffer.put(stack + ' ' + std::to_string(std::chrono::round<std::chrono::microseconds>(time).count()) + '\n');
  buffer.flush();
  return lines.size();
}

}  // namespace frametap::inline exports
