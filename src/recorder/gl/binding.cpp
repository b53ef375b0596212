#include "recorder/gl/binding.h"

#include <cerrno>
#include <optional>

#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/gl/stub_pool.h"
#include "recorder/loader/modules.h"
#include "recorder/loader/scope.h"

namespace frametap::recorder {

constinit Binding linked_bindings[wire::opengl_function_count]{};

namespace {

using wire::FunctionId;

struct CodeRange {
  std::atomic<std::uintptr_t> begin;
  std::atomic<std::uintptr_t> end;
};
constexpr unsigned max_providers = 64;
constinit CodeRange providers[max_providers]{};
constinit std::atomic<unsigned> provider_count{0};

/// Where plug-ins' linked calls went, by function and calling page: the page in the high bits, above the binding's
/// place in its pool plus one.
constexpr unsigned place_bits = 16;
constexpr std::size_t plugin_cache_size = 8192;
constinit std::atomic<std::uint64_t> plugin_cache[plugin_cache_size]{};

constinit std::atomic<bool> reported_missing[wire::opengl_function_count]{};

std::optional<FunctionId> find_function(const char* name) {
  if (after_prefix(name, "gl") == nullptr && after_prefix(name, "egl") == nullptr) return std::nullopt;
  return wire::find_function(name, 0, wire::opengl_function_count);
}

void note_provider(const void* code) {
  if (is_provider_code(code) || provider_count.load() >= max_providers) return;
  const Module module = module_with_code_at(code);
  if (!module.exists() || module.is_main_program()) return;
  const unsigned index = provider_count.fetch_add(1);
  if (index >= max_providers) return;
  providers[index].begin.store(module.code_begin);
  providers[index].end.store(module.code_end);
}

void bind(Binding& binding, FunctionId function, void* target) {
  note_provider(target);
  // A provider that ends with a tail call seems to call from the wrapper that called it.
  note_provider(reinterpret_cast<const void*>(bind));
  binding.tag.store(wire::tag(wire::Kind::call, function), std::memory_order_relaxed);
  binding.target.store(target, std::memory_order_release);
}

/// The place in the function's pool of the binding to `target`, made now if need be. Nothing if the pool is full.
std::optional<std::uint32_t> place_for(const StubPool& pool, FunctionId function, void* target) {
  const std::uint32_t used = pool.used->load();
  for (std::uint32_t place = 0; place < used && place < pool.size; ++place) {
    const Binding& binding = pool.bindings[place];
    if (binding.target.load() == target && binding.tag.load() == wire::tag(wire::Kind::call, function)) return place;
  }
  const std::uint32_t place = used < pool.size ? pool.used->fetch_add(1) : pool.size;
  if (place >= pool.size) return std::nullopt;
  bind(pool.bindings[place], function, target);
  return place;
}

/// Binds an exported function for good if the process started with a library that has it.
bool bind_at_startup_library(FunctionId function) {
  Binding& linked = linked_bindings[static_cast<std::uint32_t>(function)];
  if (linked.target.load(std::memory_order_acquire) != nullptr) return true;
  void* target = find_after(_DYNAMIC, wire::name_of(function));
  if (target != nullptr) bind(linked, function, target);
  return target != nullptr;
}

[[gnu::cold]] Binding& bind_linked_call(Binding& linked, const void* caller, std::atomic<std::uint64_t>& cached) {
  const auto index = static_cast<std::uint32_t>(&linked - linked_bindings);
  const FunctionId function{index};
  if (bind_at_startup_library(function)) return linked;

  void* target = find_for_linked_call(wire::name_of(function), caller);
  if (target == nullptr) {
    if (!reported_missing[index].exchange(true)) store_text(wire::Topic::missing_function, {wire::name_of(function)});
    return linked;
  }
  const StubPool pool = stub_pool(wire::function(function).stub_pool);
  if (const std::optional<std::uint32_t> place = place_for(pool, function, target)) {
    cached.store((reinterpret_cast<std::uintptr_t>(caller) >> 12) << place_bits | (*place + 1));
    return pool.bindings[*place];
  }
  // With the pool full, the call still has to reach its target. This binding lasts until the thread's next such call.
  static constinit thread_local Binding spare{};
  bind(spare, function, target);
  return spare;
}

}  // namespace

bool is_graphics_function(const char* name) { return find_function(name).has_value(); }

bool is_provider_code(const void* address) {
  const auto value = reinterpret_cast<std::uintptr_t>(address);
  const unsigned count = provider_count.load();
  for (unsigned i = 0; i < count && i < max_providers; ++i) {
    if (value < providers[i].end.load() && value >= providers[i].begin.load()) return true;
  }
  return false;
}

Binding& resolve(Binding& entered, const void* caller) {
  if (entered.target.load(std::memory_order_acquire) != nullptr) return entered;

  // Only an exported function can be unbound. Plug-ins may each have brought their own library for it.
  const auto index = static_cast<std::uint32_t>(&entered - linked_bindings);
  const std::uint64_t page = reinterpret_cast<std::uintptr_t>(caller) >> 12;
  std::atomic<std::uint64_t>& cached = plugin_cache[(page * 2654435761U + index) % plugin_cache_size];
  const std::uint64_t entry = cached.load(std::memory_order_acquire);
  static_assert(plugin_cache_size >= wire::opengl_function_count, "one page's functions must not share an entry");
  if (entry >> place_bits == page) {
    return stub_pool(wire::function(FunctionId{index}).stub_pool).bindings[entry % (1U << place_bits) - 1];
  }
  const int saved_errno = errno;
  Binding& binding = bind_linked_call(entered, caller, cached);
  errno = saved_errno;
  return binding;
}

void forget_plugin_bindings() {
  for (std::atomic<std::uint64_t>& entry : plugin_cache) {
    if (entry.load(std::memory_order_relaxed) != 0) entry.store(0);
  }
}

void* entry_point_for(const char* name, void* real) {
  if (real == nullptr || name == nullptr) return real;
  const std::optional<FunctionId> function = find_function(name);
  if (!function) {
    store_text(wire::Topic::unknown_function, {name});
    return real;
  }
  const Module recorder = find_module([](const Module& module) { return module.is_recorder(); });
  if (recorder.has_code_at(real)) return real;

  // An app may compare what it looked up with the address of the function that it linked.
  if (bind_at_startup_library(*function) && linked_bindings[static_cast<std::uint32_t>(*function)].target == real) {
    return recorder.definition(name, "FRAMETAP_GL");
  }
  const StubPool pool = stub_pool(wire::function(*function).stub_pool);
  if (const std::optional<std::uint32_t> place = place_for(pool, *function, real)) return pool.entry_point(*place);
  store_text(wire::Topic::out_of_stubs, {name});
  return real;
}

}  // namespace frametap::recorder
