#include "collect/flight/saver.h"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "model/diagnostics.h"
#include "store/reader.h"

namespace frametap::inline collect {
namespace {

/// On Linux, both apply to the calling thread alone. SCHED_IDLE would never finish on a machine that is fully loaded.
void give_way() {
  const sched_param none{};
  sched_setscheduler(0, SCHED_BATCH, &none);
  setpriority(PRIO_PROCESS, 0, std::max(10, getpriority(PRIO_PROCESS, 0)));
}

/// Names the code that the samples in the cut were in.
void name_sampled_code(store::Snapshot& snapshot, const store::Cut& cut, CodeToName code) {
  ById<StackId, StackNode> nodes;
  for_each_row<StackNode>(snapshot, [&](const StackNode& node) { nodes.add(node); });
  std::vector<AddressId> sampled;
  for_each_row<StackSample>(snapshot, [&](const StackSample& sample) {
    // A node is emptied once it has been seen.
    for (StackId at = sample.stack; sample.time + sample.duration >= cut.begin && index_of(at) < nodes.size();) {
      const StackNode node = std::exchange(nodes[at], {});
      if (node.address != no_address) sampled.push_back(node.address);
      at = node.caller;
    }
  });
  std::ranges::sort(sampled);
  for (CodeToName::InModule& module : code.modules)
    std::erase_if(module.addresses, [&](const auto& each) { return !std::ranges::binary_search(sampled, each.id); });

  const NamedCode named = std::move(code).name();
  for (const CodeName& name : named.names) snapshot.add(name);
  for (const CodeModule& row : named.stripped) snapshot.add(row);
  if (named.lacks_libdw) snapshot.warn({diagnostics::no_libdw, 1, diagnostics::no_libdw.message});
}

}  // namespace

void Saver::update() {
  if (waiting_.empty() || (running_.valid() && running_.wait_for(Nanoseconds{}) == std::future_status::timeout)) return;
  // Where no thread can be started, the job is deferred, and so done here.
  if (running_.valid()) running_.get();
  running_ = std::async(&Saver::work, this, std::move(waiting_.front()));
  waiting_.pop_front();
  if (running_.wait_for(Nanoseconds{}) == std::future_status::deferred) running_.get();
}

FlightResult Saver::finish() {
  for (update(); running_.valid(); update()) running_.get();
  result_.files = files_.of_this_run();
  return result_;
}

void Saver::work(SaveJob job) {
  if (gettid() != getpid()) give_way();
  const bool is_numbered = !job.file.is_open();
  const auto refuse = [&job](const std::string& why) {
    job.answer.set_value(fmt::format(R"({{"error":{}}})", json_quoted(why)));
  };
  try {
    const std::string path = save(job);
    job.answer.set_value(fmt::format(R"({{"path":{}}})", json_quoted(path)));
  } catch (const Error& error) {
    refuse(error.what());
  } catch (const std::exception& error) {
    const std::string why = fmt::format("cannot write {}.", error.what());
    const auto* of_system = dynamic_cast<const std::system_error*>(&error);
    const int number = of_system != nullptr ? of_system->code().value() : ENOMEM;
    if (is_numbered && std::exchange(last_error_, result_.write_error = number) != number)
      warn(why + " The app and the recording go on.");
    refuse(why);
  }
  job = {};
  malloc_trim(0);
}

std::string Saver::save(SaveJob& job) {
  const FlightSave save = job.contents.capture.run.flight.value_or(FlightSave{});
  std::uint64_t bytes = 0;
  for (const store::SharedBlock& block : job.contents.blocks) bytes += block->size();
  const auto write = [&job](Descriptor file) {
    store::Snapshot snapshot(std::move(job.contents));
    name_sampled_code(snapshot, job.cut, std::move(job.code));
    return store::write_excerpt(snapshot, snapshot.capture().run, job.cut, std::move(file));
  };

  if (job.file.is_open()) {
    // A pipe that nobody reads would hold up all later saves.
    if (struct stat status{}; fstat(job.file.get(), &status) != 0 || !S_ISREG(status.st_mode))
      fail("a flight recording is saved only to a regular file.");
    if (const int error = write(std::move(job.file)))
      throw std::system_error(error, std::generic_category(), "the file");
    return "";
  }
  if (files_.is_off()) fail("the recording has --output none, so name a file with -o.");
  if (!files_.has_room_for(save, bytes)) {
    ++result_.passed_over;
    if (!std::exchange(has_told_of_limit_, true))
      say("the files have reached --keep-files or --keep-size. From now on, only a worse event takes the place of "
          "one.");
    fail("the recording's files have reached their limit, and all are of worse events. Name a file with -o.");
  }
  const std::string path = files_.add(save, write);
  last_error_ = 0;
  tell_of(path, job, save);
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

void Saver::tell_of(const std::string& path, const SaveJob& job, const FlightSave& save) {
  std::string line = fmt::format("saved {}: {}", path, save.event);
  try {
    if (job.frame_end && options_.explain)
      line += options_.explain(store::open(open_regular_file(path), path), *job.frame_end);
  } catch (const Error&) {
    // The file has been moved away already.
  }
  std::vector<std::string> removed;
  for (const SavedFile& file : files_.trim())
    removed.push_back(file.path), result_.passed_over += file.is_of_this_run ? 1 : 0;
  say(printable(line) + (removed.empty() ? "." : fmt::format(". It takes the place of {}.", first_few(removed))));
}

}  // namespace frametap::inline collect
