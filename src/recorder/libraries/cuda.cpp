// Times CUDA's calls. CUPTI tells of those of the runtime and of the driver. Without it, the driver's are wrapped.
#include <unistd.h>

#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/libraries/cupti.h"

namespace frametap::recorder {
namespace {

enum class CuptiUse : std::uint8_t { not_known_yet, on, off };
constinit std::atomic<CuptiUse> cupti_use{CuptiUse::not_known_yet};

/// The runtime's calls call the driver. Only the outermost is recorded, as the one that the app made.
struct CudaThread {
  std::uint32_t depth = 0;
  std::uint32_t correlation = 0;
  std::uint32_t inner[4] = {};  ///< The numbers of the latest calls inside, where they differ.
  std::uint32_t inner_count = 0;
  OpenCall call;
};
constinit thread_local CudaThread cuda_thread;

Token name_of_callback(int domain, unsigned id, const char* function) {
  constexpr unsigned most_ids = 1024;
  static constinit std::atomic<Token> known[2][most_ids]{};
  if (id >= most_ids) return library_name(wire::Annotation::cuda, function);
  std::atomic<Token>& name = known[domain - cupti::driver_api][id];
  if (name.load(std::memory_order_relaxed) == 0) name = library_name(wire::Annotation::cuda, function);
  return name.load(std::memory_order_relaxed);
}

void end_cuda_call(const cupti::Callback& data) {
  CudaThread& thread = cuda_thread;
  thread.call.end();
  wire::ComputeCall note{thread.call.end_time(), thread.call.function(), thread.correlation,
                         data.result != nullptr ? *data.result : 0};
  store_note(thread.call.start_time(), note);
  for (std::uint32_t at = 0; at < thread.inner_count && at < std::size(thread.inner); ++at) {
    note.inner_correlation = thread.inner[at];
    store_note(thread.call.start_time(), note);
  }
}

void on_cupti_callback(void* /*user*/, int domain, unsigned id, const cupti::Callback* data) {
  if (domain == cupti::resource) return record_unified_memory();
  CudaThread& thread = cuda_thread;
  if (OwnWork::is_around(FRAMETAP_THIS_FRAME)) return;
  if (data->is_exit != 0) {
    // The call in which the driver started had no callback at its start.
    if (thread.depth > 0 && --thread.depth == 0) end_cuda_call(*data);
  } else if (thread.depth > 0) {
    ++thread.depth;
    if (data->correlation != thread.correlation)
      thread.inner[thread.inner_count++ % std::size(thread.inner)] = data->correlation;
  } else if (data->function != nullptr && !is_inside(wire::Library::cuda, FRAMETAP_THIS_FRAME)) {
    thread.depth = 1, thread.correlation = data->correlation, thread.inner_count = 0;
    thread.call.begin(wire::Library::cuda, name_of_callback(domain, id, data->function), above_all_frames);
  }
}

bool start_cupti() {
  const OwnWork work;
  const std::optional<Cupti> found = subscribe_to_cupti(on_cupti_callback);
  if (!found) return false;
  if (const int error = start_cupti_records(*found)) {
    char details[48] = "enabling it gives error ";
    append_number(details, error < 0 ? 0 : error);
    store_text(wire::Topic::no_cupti,
               {error == cupti::lacks_privilege ? wire::no_cupti::needs_privilege : wire::no_cupti::failed, details});
    found->call("cuptiUnsubscribe", found->subscriber);
    return false;
  }
  found->call("cuptiEnableCallback", 1, found->subscriber, cupti::resource, cupti::init_finished);
  for (const int domain : {cupti::driver_api, cupti::runtime_api})
    found->call("cuptiEnableDomain", 1, found->subscriber, domain);
  return true;
}

/// The driver has started without calling the recorder.
void give_up_on_cupti() {
  CuptiUse expected = CuptiUse::not_known_yet;
  if (!cupti_use.compare_exchange_strong(expected, CuptiUse::off)) return;
  const char* tool = find_variable(environ, "CUDA_INJECTION64_PATH");
  if (tool != nullptr && find_text(tool, wire::library_file_prefix) == nullptr)
    return store_text(wire::Topic::no_cupti, {wire::no_cupti::other_tool, tool});
  store_text(wire::Topic::no_cupti,
             {wire::no_cupti::failed, "the driver did not load the library in CUDA_INJECTION64_PATH"});
}

}  // namespace

Word serve_cuda(LibraryCall& call) {
  const CuptiUse use = cupti_use.load(std::memory_order_relaxed);
  if (call.use() == LibraryUse::tool) {
    if (use == CuptiUse::not_known_yet && traces(wire::Library::cuda))
      cupti_use = start_cupti() ? CuptiUse::on : CuptiUse::off;
    return 1;
  }
  if (use == CuptiUse::on) return call.pass_on();
  if (call.use() == LibraryUse::none) return use == CuptiUse::off ? call.run_plainly() : call.run();
  const Word result = call.use() == LibraryUse::start ? call.run() : call.pass_on();
  if (static_cast<int>(result) != 0) return result;
  if (call.use() == LibraryUse::start) give_up_on_cupti();
  // CUPTI has started inside this call, too late to tell of it.
  if (call.use() == LibraryUse::start && cupti_use.load() == CuptiUse::on)
    store_note(call.timed.start_time(), wire::ComputeCall{call.timed.end_time(), call.timed.function(), 0, 0});
  if (void** found = call.pointer<void*>(1); call.use() == LibraryUse::lookup && found != nullptr)
    *found = library_entry_for(call.pointer<const char>(0), *found);
  return result;
}

}  // namespace frametap::recorder
