// teams SCENE FRAMES [NAME=NUMBER]... makes frames whose critical path through its threads is known.
//
// The presenting thread draws for DRAW ms, and another works for WORK ms. In every tenth frame the other also stalls
// for STALL ms. The scenes that are named after a way of waking hand each frame over in that way.
#include <fcntl.h>
#include <frametap/frametap.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include <netinet/in.h>
#include <algorithm>
#include "burn.h"

std::mutex nav_lock;
std::shared_mutex map_lock;

namespace {

int frames = 0;
std::map<std::string, double> settings = {{"DRAW", 1}, {"WORK", 4}, {"STALL", 0}, {"PROCESS", 0}};
double draw_ms = 0, work_ms = 0, stall_ms = 0;

void check(bool is_fine) {
  if (!is_fine) std::abort();
}

}  // namespace

STEP void draw_scene() { BURN(draw_ms); }
STEP void simulate() { BURN(work_ms); }
STEP void rebuild_navmesh() { BURN(stall_ms); }
STEP void index_files() { BURN(0.5); }

namespace {

void work_for(int frame) {
  simulate();
  if (frame % 10 == 0) rebuild_navmesh();
}

void present() {
  draw_scene();
  frametap_frame_mark();
}

std::thread named(const char* name, std::function<void()> body) {
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

/// One thread posts, and another takes each post. It works between processes too.
struct Signal {
  std::function<void()> post, take;
};

template <class T>
T* shared() {
  return new (mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) T{};
}

Signal by_condition() {
  struct State {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    int count;
  };
  auto* state = shared<State>();
  const int scope = settings["PROCESS"] != 0 ? PTHREAD_PROCESS_SHARED : PTHREAD_PROCESS_PRIVATE;
  pthread_mutexattr_t of_mutex;
  pthread_condattr_t of_condition;
  pthread_mutexattr_init(&of_mutex), pthread_mutexattr_setpshared(&of_mutex, scope);
  pthread_condattr_init(&of_condition), pthread_condattr_setpshared(&of_condition, scope);
  pthread_mutex_init(&state->mutex, &of_mutex), pthread_cond_init(&state->condition, &of_condition);
  return {[state] {
            pthread_mutex_lock(&state->mutex);
            ++state->count;
            pthread_cond_signal(&state->condition);
            pthread_mutex_unlock(&state->mutex);
          },
          [state] {
            pthread_mutex_lock(&state->mutex);
            while (state->count == 0) pthread_cond_wait(&state->condition, &state->mutex);
            --state->count;
            pthread_mutex_unlock(&state->mutex);
          }};
}

Signal by_semaphore() {
  auto* semaphore = shared<sem_t>();
  sem_init(semaphore, static_cast<int>(settings["PROCESS"]), 0);
  return {[semaphore] { sem_post(semaphore); }, [semaphore] { sem_wait(semaphore); }};
}

/// With `is_seen` false, the wake-up passes the C library by.
Signal by_futex(bool is_seen) {
  auto* count = shared<std::atomic<int>>();
  static const auto wake = [](std::atomic<int>* word) {
#if defined(__x86_64__)
    long number = SYS_futex;
    asm volatile("syscall" : "+a"(number) : "D"(word), "S"(FUTEX_WAKE), "d"(1) : "rcx", "r11", "memory");
#else
    asm volatile("mov x0, %0\n mov x1, 1\n mov x2, 1\n mov x8, 98\n svc 0" ::"r"(word)
                 : "x0", "x1", "x2", "x8", "memory");
#endif
  };
  return {[count, is_seen] { ++*count, is_seen ? void(syscall(SYS_futex, count, FUTEX_WAKE, 1)) : wake(count); },
          [count] {
            while (*count == 0) syscall(SYS_futex, count, FUTEX_WAIT, 0, nullptr);
            --*count;
          }};
}

/// `await` may wait until `from` can be read.
Signal by_descriptors(
    int from, int to, const std::function<void()>& await = [] {}) {
  return {[to] {
            const std::uint64_t one = 1;
            check(write(to, &one, sizeof one) == sizeof one);
          },
          [from, await] {
            std::uint64_t count = 0;
            await();
            check(read(from, &count, sizeof count) == sizeof count);
          }};
}

Signal by_connection() {
  static int number = 0;
  sockaddr_un address{AF_UNIX, {}};
  std::strcpy(address.sun_path, ("socket-" + std::to_string(++number)).c_str());  // NOLINT: it is short.
  unlink(address.sun_path);
  const int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
  const auto* name = reinterpret_cast<const sockaddr*>(&address);
  check(bind(server, name, sizeof address) == 0 && listen(server, 1) == 0 &&
        connect(client, name, sizeof address) == 0);
  return by_descriptors(client, accept(server, nullptr, nullptr));
}

Signal by_tcp() {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
  auto* name = reinterpret_cast<sockaddr*>(&address);
  check(bind(server, name, size) == 0 && listen(server, 1) == 0 && getsockname(server, name, &size) == 0 &&
        connect(client, name, size) == 0);
  return by_descriptors(client, accept(server, nullptr, nullptr));
}

Signal signal_by(const std::string& way) {
  if (way == "condition") return by_condition();
  if (way == "semaphore") return by_semaphore();
  if (way == "futex" || way == "unseen") return by_futex(way == "futex");
  if (way == "connection") return by_connection();
  if (way == "tcp") return by_tcp();
  int ends[2] = {};
  if (way == "eventfd" || way == "epoll") {
    ends[0] = ends[1] = eventfd(0, EFD_SEMAPHORE);
  } else {
    check((way == "socket" ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0);
  }
  const int from = ends[0], watcher = epoll_create1(0);
  epoll_event watched{EPOLLIN, {.u64 = 0xABCD}};
  epoll_ctl(watcher, EPOLL_CTL_ADD, from, &watched);
  return by_descriptors(from, ends[1], [way, from, watcher] {
    pollfd wanted[] = {{-1, 0, 0}, {from, POLLIN, 0}};
    epoll_event event{};
    fd_set set{};
    FD_SET(from, &set);
    if (way == "poll") poll(wanted, 2, -1);
    if (way == "epoll") epoll_wait(watcher, &event, 1, -1);
    if (way == "select") select(from + 1, &set, nullptr, nullptr, nullptr);
  });
}

/// A job for each frame, which the presenting thread waits for. With `depth` over 1, that is a pipeline.
void hand_over(const std::string& way, int depth) {
  const Signal asked = signal_by(way), done = signal_by(way);
  const auto serve = [&] {
    for (int frame = 1; frame <= frames; ++frame) asked.take(), work_for(frame), done.post();
  };
  std::thread worker;
  if (settings["PROCESS"] == 0) {
    worker = named("worker", serve);
  } else if (fork() == 0) {
    pthread_setname_np(pthread_self(), "worker"), serve(), _exit(0);
  }
  for (int ahead = 1; ahead < depth; ++ahead) asked.post();
  for (int frame = 1; frame <= frames; ++frame) asked.post(), done.take(), present();
  worker.joinable() ? worker.join() : void(wait(nullptr));
}

/// The stall is in the first of three stages.
void three_stages() {
  const Signal room = by_condition(), decoded = by_condition(), filtered = by_condition();
  std::thread source = named("worker", [&] {
    for (int frame = 1; frame <= frames; ++frame) room.take(), work_for(frame), decoded.post();
  });
  std::thread filter = named("filter", [&] {
    for (int frame = 1; frame <= frames; ++frame) decoded.take(), index_files(), filtered.post();
  });
  for (int frame = 1; frame <= frames; ++frame) room.post(), filtered.take(), present();
  source.join(), filter.join();
}

/// The presenting thread does its share while a new thread does the rest.
void fork_and_join() {
  for (int frame = 1; frame <= frames; ++frame) {
    std::thread worker = named("worker", [frame] { work_for(frame); });
    draw_scene();
    worker.join();
    frametap_frame_mark();
  }
}

void meet_at_barrier() {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  std::thread worker = named("worker", [&] {
    for (int frame = 1; frame <= frames; ++frame) work_for(frame), pthread_barrier_wait(&barrier);
  });
  for (int frame = 1; frame <= frames; ++frame) draw_scene(), pthread_barrier_wait(&barrier), frametap_frame_mark();
  worker.join();
}

/// The worker holds the lock while it works, and a third thread may get it in between.
template <class Lock>
void queue_for(Lock& lock) {
  const Signal asked = by_semaphore(), held = by_semaphore(), also_asked = by_semaphore();
  std::thread worker = named("worker", [&] {
    for (int frame = 1; frame <= frames; ++frame) {
      asked.take();
      const std::lock_guard guard(lock);
      also_asked.post(), held.post(), work_for(frame);
    }
  });
  std::thread passer = named("passer", [&] {
    for (int frame = 1; frame <= frames; ++frame) also_asked.take(), lock.lock(), lock.unlock();
  });
  for (int frame = 1; frame <= frames; ++frame)
    asked.post(), held.take(), usleep(200), lock.lock(), lock.unlock(), present();
  worker.join(), passer.join();
}

/// Another thread is busy all the time, with work that no frame needs.
void beside_decoy(const std::function<void()>& body) {
  std::atomic<bool> is_over = false;
  std::thread decoy = named("decoy", [&] {
    while (!is_over) index_files();
  });
  body();
  is_over = true;
  decoy.join();
}

void time_out() {
  std::condition_variable never;
  for (int frame = 1; frame <= frames; ++frame) {
    std::unique_lock lock(nav_lock);
    never.wait_for(lock, std::chrono::duration<double, std::milli>(work_ms), [] { return false; });
    present();
  }
}

/// A thread that has nothing to do with the frame wakes the presenting one first, which then waits again.
void wake_for_nothing() {
  const Signal asked = by_semaphore(), also_asked = by_semaphore();
  std::condition_variable changed;
  int done = 0;
  std::thread worker = named("worker", [&] {
    for (int frame = 1; frame <= frames; ++frame) {
      asked.take(), work_for(frame);
      const std::lock_guard guard(nav_lock);
      done = frame, changed.notify_all();
    }
  });
  std::thread noise = named("noise", [&] {
    for (int frame = 1; frame <= frames; ++frame)
      also_asked.take(), usleep(static_cast<int>(work_ms * 600)), changed.notify_all();
  });
  for (int frame = 1; frame <= frames; ++frame) {
    asked.post(), also_asked.post();
    std::unique_lock lock(nav_lock);
    changed.wait(lock, [&] { return done == frame; });
    lock.unlock();
    present();
  }
  worker.join(), noise.join();
}

/// Each frame's job goes to the next of some numbered threads.
void share_out() {
  constexpr int count = 8;
  const Signal done = by_condition();
  std::vector<Signal> asked(count);
  std::generate(asked.begin(), asked.end(), by_condition);
  for (int number = 0; number < count; ++number) {
    std::thread([=] {
      pthread_setname_np(pthread_self(), ("worker" + std::to_string(number)).c_str());
      for (;;) asked[number].take(), simulate(), done.post();
    }).detach();
  }
  for (int frame = 1; frame <= frames; ++frame) asked[frame % count].post(), done.take(), present();
}

void poll_for_worker(const std::function<void()>& pause) {
  const Signal asked = by_condition();
  std::atomic<int> done = 0;
  std::thread worker = named("worker", [&] {
    for (int frame = 1; frame <= frames; ++frame) asked.take(), simulate(), done = frame;
  });
  for (int frame = 1; frame <= frames; ++frame) {
    for (asked.post(); done != frame;) pause();
    present();
  }
  worker.join();
}

/// The worker makes four frames at a time.
void in_batches() {
  const Signal done = by_condition();
  std::thread worker = named("worker", [&] {
    for (int frame = 1; frame <= frames; frame += 4) simulate(), done.post(), done.post(), done.post(), done.post();
  });
  for (int frame = 1; frame <= frames; ++frame) done.take(), present();
  worker.join();
}

}  // namespace

std::mutex save_lock;

STEP void save_game() {
  const std::lock_guard first(save_lock);
  usleep(100'000);
  const std::lock_guard second(nav_lock);
}

STEP void deadlock() {
  for (int frame = 1; frame <= frames; ++frame) present();
  const std::lock_guard first(nav_lock);
  named("worker", save_game).detach();
  usleep(50'000);
  const std::lock_guard second(save_lock);
}

/// In pieces, as a parser reads.
STEP void load_level(const char* path) {
  static char piece[64 << 10];
  const int file = open(path, O_RDONLY);
  while (read(file, piece, sizeof piece) > 0) {
  }
  close(file);
}

int main(int count, char** words) {
  const std::string scene = words[1];
  frames = static_cast<int>(std::strtol(words[2], nullptr, 10));
  for (int at = 3; at < count; ++at) {
    if (const char* equals = std::strchr(words[at], '='))
      settings[std::string(words[at], equals - words[at])] = std::strtod(equals + 1, nullptr);
  }
  draw_ms = settings["DRAW"], work_ms = settings["WORK"], stall_ms = settings["STALL"];
  const std::map<std::string, std::function<void()>> scenes = {
      {"pipeline", [] { hand_over("condition", 3); }},
      {"stages", three_stages},
      {"join", fork_and_join},
      {"barrier", meet_at_barrier},
      {"convoy", [] { queue_for(nav_lock); }},
      {"rwlock", [] { queue_for(map_lock); }},
      {"decoy", [] { beside_decoy([] { hand_over("condition", 1); }); }},
      {"timeout", [] { beside_decoy(time_out); }},
      {"spurious", wake_for_nothing},
      {"pool", share_out},
      {"naps", [] { poll_for_worker([] { usleep(300); }); }},
      {"yields", [] { poll_for_worker(sched_yield); }},
      {"batches", in_batches},
      {"deadlock", deadlock},
      {"file", [&] {
         for (int frame = 1; frame <= frames; ++frame)
           frame % 10 == 0 ? load_level(words[count - 1]) : void(), present();
       }}};
  scenes.contains(scene) ? scenes.at(scene)() : hand_over(scene, 1);
}
