#include "import/nsys/samples.h"

#include <fmt/format.h>

#include "base/external_sorter.h"
#include "base/text.h"
#include "import/nsys/sampling_period.h"
#include "model/diagnostics.h"

namespace frametap::nsys {
namespace {

constexpr std::size_t longest_chain = 2048;

/// A row of a table of call chains. Depth 0 is the innermost frame.
struct Link {
  std::int64_t chain, depth, symbol, module, address;
  bool is_kernel, is_unresolved;
  bool is_special;  ///< It is no frame, but a mark such as [Broken backtraces].

  bool operator<(const Link& other) const { return std::pair(chain, depth) < std::pair(other.chain, other.depth); }
};

class SampleReader {
 public:
  explicit SampleReader(Source& source) : source_(source), tables_(source.tables), sorter_(source.sorter) {}

  void read_cpu_samples(bool of_all_processes) {
    if (!tables_.has_rows(composite_events)) return;
    const std::optional<Nanoseconds> period = sampling_period(source_);
    std::uint64_t without_weight = 0;
    Waiting samples;
    tables_.scan(composite_events, {"start", "globalTid", "cpuCycles", "id"}, [&](const Tables::Row& row) {
      const std::optional<std::int64_t> time = row.integer(0), global = row.integer(1);
      if (!is_periodic(row.integer(2)) || !global) return;
      if (!of_all_processes && !sorter_.dictionary.has_process(pid_in(*global))) return;
      if (!time) return sorter_.leave_out();
      if (!period) return void(++without_weight);
      samples.add({row.integer(3).value_or(-1), {source_.thread(global), Nanoseconds(*time), *period}});
    });
    add_with_stacks(samples, "SAMPLING_CALLCHAINS");
    if (without_weight > 0)
      sorter_.warn({diagnostics::events_left_out, without_weight,
                    fmt::format("{} has too few CPU samples to tell their period, so the reports leave out its {}.",
                                source_.path, counted(without_weight, "sample"))});
  }

  void read_slow_calls() {
    constexpr char chains[] = "OSRT_CALLCHAINS";
    if (!tables_.has_rows(chains)) return;
    Waiting samples;
    tables_.scan("OSRT_API", {"start", "end", "globalTid", "eventClass", "nameId", "callchainId", "nestingLevel"},
                 [&](const Tables::Row& row) {
                   // It is 0 for a call that was too short to have one.
                   const std::int64_t chain = row.integer(5).value_or(0);
                   const std::optional<Span> call = source_.times_in(row);
                   // The time of a nested call is part of that of the call around it.
                   if (chain == 0 || !call || is_bookkeeping(row.integer(3)) || row.integer(6) > 0) return;
                   samples.add({chain,
                                {source_.thread(row.integer(2)), call->start, call->duration, no_stack,
                                 StackSample::Kind::call, source_.name(row.integer(4), category::os), call->duration}});
                 });
    add_with_stacks(samples, chains);
  }

 private:
  struct OfChain {
    std::int64_t chain;
    StackSample sample;
  };
  using Waiting = ExternalSorter<OfChain, ByMember<&OfChain::chain>>;

  /// Joins the two by sorting both, as either may be larger than memory and the table may have no key.
  void add_with_stacks(Waiting& samples, const char* table) {
    ExternalSorter<Link, std::less<>> links;
    tables_.scan(table,
                 {"id", "stackDepth", "symbol", "module", "originalIP", "kernelMode", "unresolved", "specialEntry"},
                 [&](const Tables::Row& row) {
                   const auto at = [&row](int column) { return row.integer(column).value_or(-1); };
                   if (at(0) < 0 || at(1) < 0) return;
                   links.add({at(0), at(1), at(2), at(3), row.integer(4).value_or(0), at(5) > 0, at(6) > 0, at(7) > 0});
                 });
    const Link* link = links.next();
    std::vector<Link> chain;
    StackId stack = no_stack;
    while (const OfChain* next = samples.next()) {
      StackSample sample = next->sample;
      if (chain.empty() || chain.front().chain != next->chain) {
        for (chain.clear(); link != nullptr && link->chain <= next->chain; link = links.next()) {
          if (link->chain == next->chain && chain.size() < longest_chain) chain.push_back(*link);
        }
        stack = stack_of(chain, sample.kind == StackSample::Kind::call);
      }
      sample.stack = stack;
      // A CPU sample stands for its time even without a stack.
      if ((chain.empty() && sample.kind == StackSample::Kind::call) || !sample.is_sound()) continue;
      if (!sorter_.admit(sample.time, sample.duration)) continue;
      sorter_.dictionary.mark_active(sample.thread);
      sorter_.add_row(sample);
    }
  }

  StackId stack_of(std::span<const Link> chain, bool is_call) {
    std::vector<AddressId> frames;
    std::int64_t last_depth = -1;
    for (const Link& link : chain) {
      if (link.depth - 1 != std::exchange(last_depth, link.depth)) frames.push_back(no_address);
      if (frames.empty() && is_call && is_part_of_call(link)) continue;
      frames.push_back(link.is_special || (link.is_unresolved && link.address == 0) ? no_address : address_of(link));
    }
    // With --samples-per-backtrace, most samples have no callers.
    if (chain.size() == 1 || chain.size() == longest_chain) frames.push_back(no_address);
    return source_.stacks.add_stack(frames);
  }

  /// Whether it is nsys's wrapper, or the called function under a name such as __GI___ioctl. Reports add the call to
  /// the stack themselves.
  [[nodiscard]] bool is_part_of_call(const Link& link) const {
    const std::string path = tables_.text(link.module), file = file_name(path);
    return file.starts_with("libToolsInjection") ||
           (link.depth == 0 &&
            (file.starts_with("libc.") || file.starts_with("libc-") || file.starts_with("libpthread")));
  }

  AddressId address_of(const Link& link) {
    // The export has no lines, so one address serves for all of a named function.
    const std::array key{link.module, link.symbol, link.is_unresolved || link.symbol < 0 ? link.address : 0};
    if (const auto known = addresses_.find(key); known != addresses_.end()) return known->second;
    const auto address = static_cast<std::uint64_t>(link.address);
    StackBuilder& stacks = source_.stacks;
    const AddressId id = stacks.add_address(address);
    if (id == no_address) return id;
    stacks.place(id, link.is_kernel ? StackBuilder::kernel_module : tables_.find_text(link.module).value_or(""),
                 address, address);
    const std::string symbol = link.is_unresolved ? "" : tables_.find_text(link.symbol).value_or("");
    if (!symbol.starts_with("0x") && !symbol.starts_with('[')) stacks.name(id, symbol);
    return addresses_[key] = id;
  }

  Source& source_;
  const Tables& tables_;
  EventSorter& sorter_;
  std::map<std::array<std::int64_t, 3>, AddressId> addresses_;
};

}  // namespace

void read_samples(Source& source, bool of_all_processes) {
  SampleReader reader(source);
  reader.read_cpu_samples(of_all_processes);
  reader.read_slow_calls();
}

}  // namespace frametap::nsys
