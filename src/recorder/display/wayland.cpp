#include "recorder/display/wayland.h"

#include <wayland-client-core.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/core/thread_stream.h"
#include "recorder/display/commit_matcher.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {
namespace {

// The few parts of the protocols that are used, with each message at its opcode.
const wl_interface* untyped[8] = {};
const wl_message registry_requests[] = {{"bind", "usun", untyped}};
const wl_message registry_events[] = {{"global", "usu", untyped}, {"global_remove", "u", untyped}};
const wl_interface registry_interface{"wl_registry", 1, 1, registry_requests, 2, registry_events};
const wl_message feedback_events[] = {
    {"sync_output", "o", untyped}, {"presented", "uuuuuuu", untyped}, {"discarded", "", untyped}};
const wl_interface feedback_interface{"wp_presentation_feedback", 1, 0, nullptr, 3, feedback_events};
const wl_message presentation_requests[] = {{"destroy", "", untyped}, {"feedback", "on", untyped}};
const wl_message presentation_events[] = {{"clock_id", "u", untyped}};
const wl_interface presentation_interface{"wp_presentation", 1, 2, presentation_requests, 1, presentation_events};
constexpr std::uint32_t display_get_registry = 1;
constexpr std::uint32_t registry_bind = 0;
constexpr std::uint32_t presentation_destroy = 0;
constexpr std::uint32_t presentation_feedback = 1;

/// The app's own copy of libwayland-client.
struct Library {
  decltype(wl_display_create_queue)* create_queue;
  decltype(wl_event_queue_destroy)* destroy_queue;
  decltype(wl_display_dispatch_queue_pending)* dispatch_pending;
  decltype(wl_proxy_create_wrapper)* create_wrapper;
  decltype(wl_proxy_wrapper_destroy)* destroy_wrapper;
  decltype(wl_proxy_set_queue)* set_queue;
  decltype(wl_proxy_marshal_constructor_versioned)* construct;
  decltype(wl_proxy_marshal)* request;
  decltype(wl_proxy_add_dispatcher)* add_dispatcher;
  decltype(wl_proxy_get_user_data)* user_data;
  decltype(wl_proxy_destroy)* destroy;

  bool find() {
    const Module module =
        find_module([](const Module& m) { return m.definition("wl_proxy_create_wrapper") != nullptr; });
    const auto get = [&module]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(module.definition(name));
      return function != nullptr;
    };
    return module.exists() && get(create_queue, "wl_display_create_queue") &&
           get(destroy_queue, "wl_event_queue_destroy") && get(dispatch_pending, "wl_display_dispatch_queue_pending") &&
           get(create_wrapper, "wl_proxy_create_wrapper") && get(destroy_wrapper, "wl_proxy_wrapper_destroy") &&
           get(set_queue, "wl_proxy_set_queue") && get(construct, "wl_proxy_marshal_constructor_versioned") &&
           get(request, "wl_proxy_marshal") && get(add_dispatcher, "wl_proxy_add_dispatcher") &&
           get(user_data, "wl_proxy_get_user_data") && get(destroy, "wl_proxy_destroy");
  }
};

struct Question {
  wl_proxy* feedback;  ///< Null if the place is free.
  std::uint64_t surface;
  std::int64_t place;  ///< As in FeedbackAnswer.
};

struct MatchedSurface {
  std::uint64_t surface;
  CommitMatcher matcher;
};

struct Connection {
  std::atomic<Word> display;  ///< 0 if the place is free.
  std::atomic<bool> is_busy;
  std::atomic<bool> serves_egl;
  std::atomic<int> swapchains;
  Library wl;
  wl_event_queue* queue;
  wl_proxy* registry;
  wl_proxy* presentation;
  clockid_t clock;
  /// An unpaced app makes many frames before the compositor answers for any.
  Question questions[256];
  FeedbackAnswer answers[256];  ///< Those of the dispatch in progress.
  std::size_t answer_count;
  MatchedSurface surfaces[32];

  /// Surfaces are numbered in turn, so two share a place only if one is much older.
  CommitMatcher& matcher_of(std::uint64_t surface) {
    MatchedSurface& entry = surfaces[surface % std::size(surfaces)];
    if (entry.surface != surface) entry = {surface, {}};
    return entry.matcher;
  }

  void add(WaylandUser user) {
    if (user == WaylandUser::egl) serves_egl = true;
    if (user == WaylandUser::swapchain) ++swapchains;
  }
  /// Returns whether any user is left.
  bool remove(WaylandUser user) {
    if (user == WaylandUser::egl) serves_egl = false;
    if (user == WaylandUser::swapchain && swapchains > 0) --swapchains;
    return serves_egl || swapchains > 0;
  }
  void give_place_up() {
    for (Question& question : questions) question.feedback = nullptr;
    registry = presentation = nullptr;
    display.store(0);
  }
};
constinit Connection connections[8]{};

/// Keeps other threads off a connection for a scope. It holds nothing if they do not let go soon.
class Held {
 public:
  explicit Held(Word display) {
    for (Connection& connection : connections) {
      for (int tries = 0; tries < 100 && connection.display.load() == display; ++tries) {
        if (!connection.is_busy.exchange(true)) {
          connection_ = &connection;
          return;
        }
        system_call(SYS_sched_yield);
      }
    }
  }
  ~Held() {
    if (connection_ != nullptr) connection_->is_busy.store(false);
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;

  /// Null unless the connection is open.
  [[nodiscard]] Connection* get() const {
    return connection_ != nullptr && connection_->registry != nullptr ? connection_ : nullptr;
  }

 private:
  Connection* connection_ = nullptr;
};

void take_answer(Connection& connection, Question& question, const wl_argument* presented) {
  FeedbackAnswer& answer = connection.answers[connection.answer_count++] = {question.surface, question.place};
  if (presented != nullptr) {
    const std::uint64_t seconds = std::uint64_t{presented[0].u} << 32 | presented[1].u;
    answer.shown = std::max<std::uint64_t>(seconds * 1'000'000'000 + presented[2].u, 1);
    answer.refresh = presented[3].u;
  }
  connection.wl.destroy(question.feedback);
  question.feedback = nullptr;
}

int on_event(const void* owner, void* target, std::uint32_t /*opcode*/, const wl_message* event,
             wl_argument* arguments) {
  Connection& connection = *static_cast<Connection*>(const_cast<void*>(owner));
  if (event == &registry_events[0] && connection.presentation == nullptr &&
      compare(arguments[1].s, presentation_interface.name) == 0) {
    connection.presentation = connection.wl.construct(connection.registry, registry_bind, &presentation_interface, 1,
                                                      arguments[0].u, presentation_interface.name, 1, nullptr);
    if (connection.presentation != nullptr)
      connection.wl.add_dispatcher(connection.presentation, on_event, owner, nullptr);
  } else if (event == &presentation_events[0]) {
    connection.clock = static_cast<clockid_t>(arguments[0].u);
  } else if (event == &feedback_events[1] || event == &feedback_events[2]) {
    auto* question = static_cast<Question*>(connection.wl.user_data(static_cast<wl_proxy*>(target)));
    take_answer(connection, *question, event == &feedback_events[1] ? arguments : nullptr);
  }
  return 0;
}

void report_showing(clockid_t clock, std::uint64_t surface, std::int64_t frame, const FeedbackAnswer* answer) {
  wire::Showing showing{surface, frame, 0, 0, wire::ShowingSource::wayland, answer == nullptr ? 1U : 0U};
  if (answer != nullptr) {
    showing.age = static_cast<std::int64_t>(static_cast<std::uint64_t>(read_system_clock(clock)) - answer->shown);
    showing.refresh = answer->refresh;
  }
  store_note(now(), showing);
}

void dispatch(Connection& connection) {
  connection.wl.dispatch_pending(reinterpret_cast<wl_display*>(connection.display.load()), connection.queue);
  std::span answers(connection.answers, std::exchange(connection.answer_count, 0));
  std::ranges::sort(answers, {}, [](const FeedbackAnswer& answer) { return std::pair(answer.surface, answer.place); });
  while (!answers.empty()) {
    const std::uint64_t surface = answers.front().surface;
    const auto count = static_cast<std::size_t>(std::ranges::count(answers, surface, &FeedbackAnswer::surface));
    connection.matcher_of(surface).match(answers.first(count), [&](std::int64_t frame, const FeedbackAnswer* answer) {
      report_showing(connection.clock, surface, frame, answer);
    });
    answers = answers.subspan(count);
  }
}

void ask_about_next_commit(Connection& connection, Word wl_surface, std::uint64_t surface, std::int64_t place) {
  if (connection.presentation == nullptr) return;
  for (Question& question : connection.questions) {
    if (question.feedback != nullptr) continue;
    question = {connection.wl.construct(connection.presentation, presentation_feedback, &feedback_interface, 1,
                                        reinterpret_cast<void*>(wl_surface), nullptr),
                surface, place};
    if (question.feedback != nullptr) connection.wl.add_dispatcher(question.feedback, on_event, &connection, &question);
    return;
  }
}

void open(Connection& connection, wl_display* display) {
  Library& wl = connection.wl;
  connection.clock = CLOCK_MONOTONIC;
  connection.queue = wl.find() ? wl.create_queue(display) : nullptr;
  auto* wrapper = connection.queue != nullptr ? static_cast<wl_proxy*>(wl.create_wrapper(display)) : nullptr;
  if (wrapper == nullptr) return;
  wl.set_queue(wrapper, connection.queue);
  connection.registry = wl.construct(wrapper, display_get_registry, &registry_interface, 1, nullptr);
  wl.destroy_wrapper(wrapper);
  if (connection.registry != nullptr) wl.add_dispatcher(connection.registry, on_event, &connection, nullptr);
}

}  // namespace

void open_wayland_feedback(Word wl_display, WaylandUser user) {
  for (Connection& connection : connections) {
    if (connection.display.load() != wl_display) continue;
    return connection.add(user);
  }
  for (Connection& connection : connections) {
    if (connection.display.load() != 0 || connection.is_busy.exchange(true)) continue;
    Word none = 0;
    const bool is_ours = connection.display.compare_exchange_strong(none, wl_display);
    if (is_ours) connection.add(user);
    if (is_ours) open(connection, reinterpret_cast<struct wl_display*>(wl_display));
    connection.is_busy.store(false);
    if (is_ours) return;
  }
}

void close_wayland_feedback(Word wl_display, WaylandUser user) {
  const Held held(wl_display);
  Connection* connection = held.get();
  if (connection == nullptr) return;
  dispatch(*connection);
  if (connection->remove(user)) return;
  const Library& wl = connection->wl;
  for (const Question& question : connection->questions) {
    if (question.feedback != nullptr) wl.destroy(question.feedback);
  }
  if (connection->presentation != nullptr) {
    wl.request(connection->presentation, presentation_destroy);
    wl.destroy(connection->presentation);
  }
  wl.destroy(connection->registry);
  wl.destroy_queue(connection->queue);
  connection->give_place_up();
}

void abandon_wayland_feedback(Word wl_display) {
  const Held held(wl_display);
  if (held.get() != nullptr && !held.get()->remove(WaylandUser::swapchain)) held.get()->give_place_up();
}

void request_wayland_feedback(Word wl_display, Word wl_surface, std::uint64_t surface, std::int64_t frame) {
  const Held held(wl_display);
  Connection* connection = held.get();
  if (connection == nullptr) return;
  dispatch(*connection);
  ask_about_next_commit(*connection, wl_surface, surface, 2 * frame - 1);
}

void collect_wayland_feedback(Word wl_display, Word wl_surface, std::uint64_t surface, std::int64_t frame) {
  const Held held(wl_display);
  Connection* connection = held.get();
  if (connection == nullptr) return;
  dispatch(*connection);
  if (wl_surface != 0 && connection->matcher_of(surface).commits_late())
    ask_about_next_commit(*connection, wl_surface, surface, 2 * frame);
}

}  // namespace frametap::recorder
