#include "import/tracy/file_samples.h"

#include "base/text.h"

namespace frametap::tracy {
namespace {

/// A frame's id is the low 62 bits of its address, and two flags.
std::uint64_t address_in(std::uint64_t frame) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(frame << 2) >> 2);
}

/// Without Tracy's stand-ins, such as [unknown], [unresolved] and <kernel>.
std::string_view if_real(std::string_view text) { return text.starts_with('[') || text == "<kernel>" ? "" : text; }

/// A name that came from dladdr ends in the offset from it, as in "poll + 79".
std::string_view without_offset(std::string_view symbol) {
  const std::string_view rest = symbol.substr(0, symbol.find_last_not_of("0123456789") + 1);
  return rest.ends_with(" + ") ? rest.substr(0, rest.size() - 3) : symbol;
}

}  // namespace

void FileSamples::read_lists(ThreadId thread) {
  // The first has the samples that were taken at context switches. The second has those again, and the periodic ones.
  for (const bool is_switch : {true, false}) {
    std::int64_t time = 0;
    for (std::uint64_t left = in_.count(); left > 0; --left) {
      const std::uint8_t* bytes = in_.take(sample_bytes);
      time = plus(time, load<std::int64_t>(bytes));
      const std::uint32_t stack = load<std::uint32_t>(bytes + 7) >> 8;
      // Tracy stores 0 for a time that it could not convert.
      if (time == 0 || !is_time(time)) continue;
      samples_.add({time, thread, stack, is_switch});
      if (is_switch) continue;
      if (stack >= is_sampled_.size()) is_sampled_.resize(stack + 1);
      is_sampled_[stack] = true;
    }
  }
}

AddressId FileSamples::address_of(std::uint64_t frame) {
  if (const auto known = addresses_.find(frame); known != addresses_.end()) return known->second;
  const AddressId id = builder_.add_address(address_in(frame));
  if (id != no_address) addresses_.emplace(frame, id);
  return id;
}

void FileSamples::read_stacks() {
  if (is_sampled_.empty()) return;
  std::vector<AddressId> frames;
  for (std::uint64_t left = in_.count(); left > 0; --left) {
    const auto depth = in_.read<std::uint16_t>();
    const bool is_in_range = stacks_.size() < is_sampled_.size();
    frames.clear();
    if (is_in_range && is_sampled_[stacks_.size()]) {
      while (frames.size() < depth) frames.push_back(address_of(in_.read<std::uint64_t>()));
    } else {
      in_.skip(std::uint64_t{8} * depth);
    }
    if (is_in_range) stacks_.push_back(builder_.add_stack(frames));
  }
  for (std::uint64_t left = in_.count(); left > 0; --left) read_frame();
}

void FileSamples::read_frame() {
  struct Function {
    std::string_view symbol;
    std::string_view file;
    std::uint32_t line;
    std::uint64_t start;
  };
  const auto frame = in_.read<std::uint64_t>();
  // The innermost inlined function is first.
  std::vector<Function> functions(in_.read<std::uint8_t>());
  const std::string_view image = tables_.read_index();
  for (Function& function : functions)
    function = {tables_.read_index(), tables_.read_index(), in_.read<std::uint32_t>(), in_.read<std::uint64_t>()};
  const auto wanted = addresses_.extract(frame);
  if (wanted.empty() || functions.empty()) return;

  const Function& outer = functions.back();
  const std::uint64_t address = address_in(frame);
  const std::uint64_t start = outer.start != 0 ? outer.start : address;
  // A client that leaves its symbols for later gives the offset in the image, in place of the function's start.
  builder_.place(wanted.mapped(),
                 address >> 63 != 0     ? StackBuilder::kernel_module
                 : image == "[unknown]" ? ""
                                        : image,
                 outer.symbol == "[unresolved]" ? start : address, start);
  for (std::size_t at = functions.size(); at-- > 0;) {
    const auto& each = functions[at];
    const std::string_view file = if_real(each.file);
    builder_.name(wanted.mapped(), without_offset(if_real(each.symbol)), file, file.empty() ? 0 : each.line);
  }
}

void FileSamples::give(Nanoseconds period, CaptureSink& sink) {
  const bool has_period = period > Nanoseconds{} && period <= std::chrono::seconds(1);
  std::uint64_t count = 0;
  Sample last_switch{};
  while (const Sample* sample = samples_.next()) {
    if (sample->is_switch) last_switch = *sample;
    if (!(last_switch < *sample)) continue;
    ++count;
    const StackId stack = sample->stack < stacks_.size() ? stacks_[sample->stack] : no_stack;
    if (has_period) sink.add(StackSample{sample->thread, Nanoseconds(sample->time), period, stack});
  }
  builder_.give(sink);
  if (!has_period && count > 0)
    sink.warn({diagnostics::events_left_out, count,
               fmt::format("The file has no valid sampling period, so the reports leave out its {}.",
                           counted(count, "stack sample"))});
}

}  // namespace frametap::tracy
