// The GL half of the scripted GPU.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "scripted_gpu.h"

namespace scripted {
namespace {

constexpr GLenum gl_gpu_disjoint = 0x8FBB;
constexpr Time not_submitted = INT64_MAX;

struct Query {
  GLenum target = 0;  ///< 0 for a name that has only been generated.
  Time done = not_submitted;
  std::uint64_t value = 0;
};

struct Job {
  Time duration;
  GLuint timestamp;
  Time not_before = 0;
  GLuint framebuffer = 0;
};

struct Context {
  bool exists = false;
  bool is_lost = false;
  bool is_in_primitive = false;
  bool is_disjoint = false;
  GLenum list_mode = 0;
  GLenum error = GL_NO_ERROR;
  GLuint query_buffer = 0;
  GLuint active_query = 0;
  GLuint framebuffer = 0;
  GLuint drawn_framebuffer = 0;
  GLuint array_buffer = 0;
  GLenum texture_unit = GL_TEXTURE0;
  std::unordered_map<GLenum, GLuint> textures;  ///< By unit.
  std::unordered_map<GLuint, Query> queries;
  std::vector<Job> commands;
};

std::array<Context, 16> contexts;
thread_local Context* current = nullptr;
std::mutex gpu_mutex;
Time gpu_free = 0;
std::atomic<Time> window_free = 0;
std::atomic<Time> jumped = 0;
std::atomic<long> timestamps = 0;
std::atomic<long> forced_flushes = 0;
std::atomic<GLuint> last_program = 0, last_texture = 0, last_framebuffer = 0;
std::atomic<Time> owed_compiling = 0;
const Time origin = now();
const auto bits = static_cast<int>(setting("GPU_BITS", 64));
const bool is_eager = setting("GPU_EAGER") != 0;
const std::string_view version = text_setting("GPU_VERSION", "4.6 scripted");
const char* const extensions = text_setting("GPU_EXTENSIONS", "GL_KHR_debug GL_EXT_disjoint_timer_query");
const bool is_es = version.starts_with("OpenGL ES");

std::uint64_t counter_at(Time time) {
  static const auto offset = static_cast<std::uint64_t>(setting("GPU_OFFSET", 7e15));
  static const double rate = setting("GPU_RATE", 1);
  static const double drift = setting("GPU_DRIFT");
  const auto elapsed = static_cast<double>(time - origin);
  const std::uint64_t value =
      offset + static_cast<std::uint64_t>(std::llround(elapsed * (rate + drift * elapsed / 2e9)) + jumped);
  return bits < 64 ? value & ((std::uint64_t{1} << bits) - 1) : value;
}

bool violates(bool condition, const char* what) {
  if (condition) std::printf("violation: %s\n", what);
  return condition;
}

bool cannot_query(const char* call) {
  return violates(current == nullptr || current->is_in_primitive, call) || current->is_lost;
}

void add(Job command) {
  if (current == nullptr || current->is_lost) return;
  if (command.timestamp == 0) current->drawn_framebuffer = current->framebuffer;
  command.framebuffer = current->drawn_framebuffer;
  current->commands.push_back(command);
  if (is_eager) flush();
}

void work(Time microseconds) {
  begin_command(Command::work);
  if (current != nullptr && current->list_mode != GL_COMPILE)
    add({microseconds * 1000, 0, current->framebuffer == 0 ? window_free.load() : 0});
}

void spin(Time microseconds) {
  for (const Time end = now() + microseconds * 1000; now() < end;) {
  }
}

template <class Value>
void get_query_object(GLuint name, GLenum what, Value* value) {
  begin_command(Command::question);
  if (current != nullptr && current->is_lost && what == GL_QUERY_RESULT_AVAILABLE) *value = GL_TRUE;
  if (cannot_query("glGetQueryObject") ||
      violates(current->query_buffer != 0, "a result was written to the query buffer"))
    return;
  const auto query = current->queries.find(name);
  if (violates(query == current->queries.end() || query->second.target == 0, "a result of no query")) return;
  if (query->second.done == not_submitted) {
    ++forced_flushes;
    flush();
  }
  const bool is_available = query->second.done <= now();
  static const bool asking_waits = setting("GPU_ASKING_WAITS") != 0;
  violates((what == GL_QUERY_RESULT || asking_waits) && !is_available, "a wait for a result");
  *value = static_cast<Value>(what == GL_QUERY_RESULT ? query->second.value : is_available ? 1 : 0);
}

template <class Value>
void get_state(GLenum what, Value* value) {
  static const auto reading_offset = static_cast<std::uint64_t>(setting("GPU_READING_OFFSET"));
  begin_command(Command::question);
  if (cannot_query("glGet")) return;
  if (what == GL_TIMESTAMP && !violates(version.starts_with("OpenGL ES 2"), "glGetInteger64v on GLES 2")) {
    *value = static_cast<Value>(counter_at(now()) + reading_offset);
  } else if (what == gl_gpu_disjoint && is_es) {
    *value = std::exchange(current->is_disjoint, false) ? 1 : 0;
  } else if (what == GL_QUERY_BUFFER_BINDING && !is_es && version >= "4.4") {
    *value = static_cast<Value>(current->query_buffer);
  } else if (what == GL_ARRAY_BUFFER_BINDING || what == GL_TEXTURE_BINDING_2D) {
    *value = static_cast<Value>(what == GL_ARRAY_BUFFER_BINDING ? current->array_buffer
                                                                : current->textures[current->texture_unit]);
  } else if (!violates(what != GL_NUM_EXTENSIONS, "glGet of what this version lacks")) {
    *value = 1;
  }
}

}  // namespace

Time now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

const char* text_setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

double setting(const char* name, double otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtod(value, nullptr) : otherwise;
}

Time flush() {
  const std::lock_guard lock(gpu_mutex);
  if (current == nullptr || current->commands.empty()) return gpu_free;
  gpu_free = std::max(gpu_free, now());
  static const auto tiles = static_cast<Time>(setting("GPU_TILES", 1));
  auto next_pass = current->commands.begin();
  for (const Job& command : current->commands) {
    if (next_pass != current->commands.end() && &command == &*next_pass) {
      for (; next_pass != current->commands.end() && next_pass->framebuffer == command.framebuffer; ++next_pass)
        gpu_free += next_pass->duration - next_pass->duration / tiles;
    }
    gpu_free = std::max(gpu_free, command.not_before) + command.duration / tiles;
    const auto query = current->queries.find(command.timestamp);
    if (query != current->queries.end() && query->second.target == GL_TIMESTAMP)
      query->second = {GL_TIMESTAMP, gpu_free, counter_at(gpu_free)};
  }
  current->commands.clear();
  return gpu_free;
}

void free_window_at(Time time) {
  static const bool waits = setting("GPU_FLIP_WAIT") != 0;
  if (waits) window_free = time;
}

void make_current(void* context) {
  if (context != current) flush();
  current = static_cast<Context*>(context);
}

/// The lowest free handle, so that handles come round again.
void* create_context() {
  Context& context =
      *std::find_if(contexts.begin(), contexts.end(), [](const Context& c) { return !c.exists && &c != current; });
  context = {true};
  return &context;
}

void destroy_context(void* context) { static_cast<Context*>(context)->exists = false; }

}  // namespace scripted

using namespace scripted;

extern "C" {

void gpu_jump(std::int64_t nanoseconds) {
  jumped += nanoseconds;
  for (Context& context : contexts) context.is_disjoint = true;
}
void gpu_lose_context() { current->is_lost = true; }
long gpu_timestamp_count() { return timestamps; }
long gpu_forced_flush_count() { return forced_flushes; }

void glDrawArrays(GLenum /*mode*/, GLint /*first*/, GLsizei count) {
  if (owed_compiling > 0) spin(owed_compiling.exchange(0));
  work(count);
}
void glDispatchCompute(GLuint x, GLuint /*y*/, GLuint /*z*/) { work(x); }
void glClear(GLbitfield /*mask*/) { work(100); }
void glBlitFramebuffer(GLint, GLint, GLint srcX1, GLint, GLint, GLint, GLint, GLint, GLbitfield, GLenum) {
  work(srcX1);
}
void glCallList(GLuint list) { work(list); }
void glVertex2i(GLint x, GLint /*y*/) { work(x); }
void glBegin(GLenum /*mode*/) { current->is_in_primitive = current->list_mode != GL_COMPILE; }
void glEnd() { current->is_in_primitive = false; }
void glNewList(GLuint /*list*/, GLenum mode) { current->list_mode = mode; }
void glEndList() { current->list_mode = 0; }

/// These two take the CPU's time, in microseconds.
void glCompileShader(GLuint shader) { spin(shader); }
void glTexImage2D(GLenum, GLint, GLint, GLsizei width, GLsizei, GLint, GLenum, GLenum, const void*) {
  if (width > 1) begin_command(Command::work);
  spin(width);
}

/// So do these: a microsecond for each row, or for each 1,000 bytes.
void glTexSubImage2D(GLenum, GLint, GLint, GLint, GLsizei, GLsizei height, GLenum, GLenum, const void*) {
  spin(height);
}
void glBufferSubData(GLenum, GLintptr, GLsizeiptr size, const void*) { spin(size / 1000); }
void glLinkProgram(GLuint /*program*/) {
  spin(static_cast<Time>(setting("GPU_LINK")));
  owed_compiling = static_cast<Time>(setting("GPU_FIRST_DRAW"));
}

GLuint glCreateProgram() { return ++last_program; }
GLuint glCreateShader(GLenum /*type*/) { return ++last_program; }
GLuint glCreateShaderProgramv(GLenum, GLsizei, const GLchar* const*) { return ++last_program; }
void glGenTextures(GLsizei /*n*/, GLuint* textures) { *textures = ++last_texture; }
void glGenFramebuffers(GLsizei /*n*/, GLuint* framebuffers) { *framebuffers = ++last_framebuffer; }
void glShaderSource(GLuint, GLsizei, const GLchar* const*, const GLint*) {}
void glAttachShader(GLuint, GLuint) {}
void glDeleteShader(GLuint) {}
void glUseProgram(GLuint) {}
void glScissor(GLint, GLint, GLsizei, GLsizei) {}
void glBindProgramPipeline(GLuint) {}
void glUseProgramStages(GLuint, GLbitfield, GLuint) {}
void glTexStorage2D(GLenum, GLsizei, GLenum, GLsizei, GLsizei) {}
void glFramebufferTexture2D(GLenum, GLenum, GLenum, GLuint, GLint) {}
void glObjectLabel(GLenum, GLuint, GLsizei, const GLchar*) {}

void glFlush() { flush(); }
void glFinish() { wait_until(flush()); }
void glReadPixels(GLint, GLint, GLsizei, GLsizei, GLenum, GLenum, void* /*pixels*/) { glFinish(); }
GLsync glFenceSync(GLenum /*condition*/, GLbitfield /*flags*/) { return reinterpret_cast<GLsync>(current); }
GLenum glClientWaitSync(GLsync /*sync*/, GLbitfield /*flags*/, GLuint64 timeout) {
  if (timeout != 0) glFinish();
  return GL_CONDITION_SATISFIED;
}
void* glMapBufferRange(GLenum /*target*/, GLintptr /*offset*/, GLsizeiptr /*length*/, GLbitfield access) {
  if ((access & GL_MAP_READ_BIT) != 0) glFinish();
  return nullptr;
}

void glPushDebugGroup(GLenum /*source*/, GLuint /*id*/, GLsizei /*length*/, const GLchar* /*message*/) {}
void glPopDebugGroup() {}
void glViewport(GLint, GLint, GLsizei, GLsizei) { begin_command(Command::state); }
void glBindFramebuffer(GLenum /*target*/, GLuint framebuffer) { current->framebuffer = framebuffer; }
void glActiveTexture(GLenum texture) { current->texture_unit = texture; }
void glBindTexture(GLenum /*target*/, GLuint texture) { current->textures[current->texture_unit] = texture; }
void glBufferData(GLenum, GLsizeiptr, const void*, GLenum) { begin_command(Command::state); }
void glEnable(GLenum cap) { current->error = cap == 0xBAD ? GL_INVALID_ENUM : current->error; }
GLenum glGetError() { return std::exchange(current->error, GL_NO_ERROR); }
void glBindBuffer(GLenum target, GLuint buffer) {
  if (target == GL_QUERY_BUFFER) current->query_buffer = buffer;
  if (target == GL_ARRAY_BUFFER) current->array_buffer = buffer;
}
GLboolean glIsBuffer(GLuint /*buffer*/) { return GL_TRUE; }

const GLubyte* glGetString(GLenum name) {
  const char* text = name == GL_RENDERER  ? text_setting("GPU_RENDERER", "scripted GPU")
                     : name == GL_VERSION ? version.data()
                                          : extensions;
  violates(name == GL_EXTENSIONS && !is_es && version >= "3.1", "GL_EXTENSIONS in one string, in a core profile");
  return reinterpret_cast<const GLubyte*>(text);
}
const GLubyte* glGetStringi(GLenum /*name*/, GLuint /*index*/) { return reinterpret_cast<const GLubyte*>(extensions); }
void glGetIntegerv(GLenum pname, GLint* params) { get_state(pname, params); }
void glGetInteger64v(GLenum pname, GLint64* data) { get_state(pname, data); }
void glGetQueryiv(GLenum /*target*/, GLenum /*pname*/, GLint* params) { *params = bits; }

void glGenQueries(GLsizei n, GLuint* ids) {
  begin_command(Command::question);
  if (cannot_query("glGenQueries")) return;
  for (GLuint name = current->queries.size() < 1000 ? 1 : static_cast<GLuint>(current->queries.size()); n > 0; ++name) {
    if (current->queries.try_emplace(name).second) *ids++ = name, --n;
  }
}
void glDeleteQueries(GLsizei n, const GLuint* ids) {
  if (!cannot_query("glDeleteQueries")) std::for_each_n(ids, n, [](GLuint name) { current->queries.erase(name); });
}
GLboolean glIsQuery(GLuint id) {
  return current->queries.contains(id) && current->queries[id].target != 0 ? GL_TRUE : GL_FALSE;
}

void glQueryCounter(GLuint id, GLenum /*target*/) {
  begin_command(Command::state);
  if (cannot_query("glQueryCounter") || violates(current->list_mode != 0, "a timestamp in a display list") ||
      violates(bits == 0, "a counter of no bits"))
    return;
  const auto query = current->queries.find(id);
  if (violates(query == current->queries.end(), "a query name of another context") ||
      violates(query->second.target != 0 && query->second.target != GL_TIMESTAMP, "a timestamp in the app's query")) {
    return;
  }
  violates(query->second.target != 0 && query->second.done > now(), "a query was reused in flight");
  query->second = {GL_TIMESTAMP};
  ++timestamps;
  add({0, id});
}

/// As in a compatibility profile, the name need not have been generated. The result is the name times 1,000.
void glBeginQuery(GLenum target, GLuint id) {
  Query& query = current->queries[id];
  if (violates(current->active_query != 0, "nested queries") ||
      violates(query.target == GL_TIMESTAMP, "the name is taken"))
    return;
  current->active_query = id;
  query = {target, 0, id * std::uint64_t{1000}};
}
void glEndQuery(GLenum /*target*/) { current->active_query = 0; }
void glGetQueryObjectuiv(GLuint id, GLenum pname, GLuint* params) { get_query_object(id, pname, params); }
void glGetQueryObjectui64v(GLuint id, GLenum pname, GLuint64* params) { get_query_object(id, pname, params); }
}
