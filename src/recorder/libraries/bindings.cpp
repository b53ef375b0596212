#include "recorder/libraries/bindings.h"

#include <algorithm>
#include <cerrno>

#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/libraries/call.h"
#include "recorder/libraries/entry_code.h"
#include "recorder/loader/modules.h"
#include "recorder/loader/scope.h"

namespace frametap::recorder {

constinit LibraryBinding library_bindings[library_function_count + pooled_bindings]{};

extern "C" [[gnu::visibility("hidden")]] char frametap_pooled_entries[];

namespace {

using wire::Library;

/// A function that is not listed belongs to a library if its name has this prefix, and then a capital letter.
struct Family {
  const char* prefix;
  LibraryFunction function;
  const char* source;
};
constexpr Family families[] = {{"cu", {Library::cuda}, ""},
                               {"cl", {Library::opencl}, ""},
                               {"cuvid", {Library::nvvideo}, "Decoder"},
                               {"nvjpeg", {Library::nvvideo}, "JPEG"},
                               {"nvEnc", {Library::nvvideo}, "Encoder"}};

/// Where plug-ins' linked calls went, by function and calling page: the page, above the number of the binding.
constexpr unsigned binding_bits = 16;
constinit std::atomic<std::uint64_t> plugin_calls[2048]{};
static_assert(std::size(plugin_calls) >= library_function_count, "one page's functions must not share an entry");

const LibraryFunction* find_listed(const char* symbol) {
  const auto* found = std::ranges::partition_point(library_functions, [symbol](const LibraryFunction& each) {
    return compare(library_texts + each.symbol, symbol) < 0;
  });
  return found != std::end(library_functions) && compare(library_texts + found->symbol, symbol) == 0 ? found : nullptr;
}

const Family* find_family(const char* symbol) {
  for (const Family& family : families) {
    const char* rest = after_prefix(symbol, family.prefix);
    // That one gives tables of private functions, and the CUDA runtime checks where it comes from.
    if (rest != nullptr && *rest >= 'A' && *rest <= 'Z' && compare(rest, "GetExportTable") != 0) return &family;
  }
  return nullptr;
}

Token name_of_listed(const LibraryFunction& function) {
  if (!traces(function.library)) return 0;
  // Such a function's events have names of their own.
  if (function.library >= Library::openmp && function.use != LibraryUse::none) return 0;
  return library_name(wire::annotation_of(function.library), library_texts + function.name,
                      library_texts + function.source);
}

void bind_library_function(LibraryBinding& binding, const LibraryFunction& function, Token name, void* target) {
  binding.function = &function;
  binding.name = name;
  // LLVM's runtime has GCC's functions too, and tells of them through its own interface.
  binding.is_traced = traces(function.library) && (function.library != Library::openmp ||
                                                   module_with_code_at(target).definition("__kmpc_barrier") == nullptr);
  binding.target.store(target, std::memory_order_release);
}

LibraryBinding* pooled_binding(const LibraryFunction& function, Token name, void* target) {
  const std::uint64_t hash = mix(to_word(target));
  for (std::uint32_t probe = 0; probe < pooled_bindings; ++probe) {
    LibraryBinding& binding = library_bindings[library_function_count + (hash + probe) % pooled_bindings];
    if (binding.target.load(std::memory_order_acquire) == target && binding.function == &function &&
        binding.name == name)
      return &binding;
    if (!binding.is_taken.load() && !binding.is_taken.exchange(true))
      return bind_library_function(binding, function, name, target), &binding;
  }
  static constinit std::atomic<bool> has_told{false};
  if (!has_told.exchange(true)) store_text(wire::Topic::too_many_functions, {text_of(name)});
  return nullptr;
}

[[gnu::cold]] LibraryBinding& bind_listed(std::uint32_t index, const void* caller, std::atomic<std::uint64_t>& cached) {
  const LibraryFunction& function = library_functions[index];
  const char* symbol = library_texts + function.symbol;
  LibraryBinding& linked = library_bindings[index];
  if (void* target = find_after(_DYNAMIC, symbol))
    return bind_library_function(linked, function, name_of_listed(function), target), linked;
  void* target = find_for_linked_call(symbol, caller);
  if (target == nullptr) {
    if (!linked.is_taken.exchange(true)) store_text(wire::Topic::missing_function, {symbol});
    return linked;
  }
  if (LibraryBinding* pooled = pooled_binding(function, name_of_listed(function), target)) {
    cached.store(to_word(caller) >> 12 << binding_bits | static_cast<std::uint64_t>(pooled - library_bindings));
    return *pooled;
  }
  // The call still has to reach its target. This binding lasts until the thread's next such call.
  static constinit thread_local LibraryBinding spare{};
  bind_library_function(spare, function, name_of_listed(function), target);
  return spare;
}

}  // namespace

Token library_name(wire::Annotation kind, const char* text, const char* source) {
  return find_name(hash_text(text, seed_of(kind, 0)), [&] { return NewName{kind, text, source, 0}; });
}

LibraryBinding& resolve_listed(std::uint32_t index, const void* caller) {
  const std::uint64_t page = to_word(caller) >> 12;
  std::atomic<std::uint64_t>& cached = plugin_calls[(page * 2654435761U + index) % std::size(plugin_calls)];
  if (const std::uint64_t entry = cached.load(std::memory_order_acquire); entry >> binding_bits == page)
    return library_bindings[entry % (1U << binding_bits)];
  const int saved_errno = errno;
  LibraryBinding& binding = bind_listed(index, caller, cached);
  errno = saved_errno;
  return binding;
}

bool is_library_function(const char* symbol) {
  const LibraryFunction* function = find_listed(symbol);
  if (const Family* family = function == nullptr ? find_family(symbol) : nullptr) function = &family->function;
  return function != nullptr && function->use != LibraryUse::tool && traces(function->library);
}

void* library_entry_for(const char* symbol, void* real) {
  if (real == nullptr || symbol == nullptr || !is_library_function(symbol)) return real;
  const Module module = module_with_code_at(real);
  if (after_prefix(base_name(module.path), wire::library_file_prefix) != nullptr) return real;
  if (const LibraryFunction* listed = find_listed(symbol)) return pooled_entry(*listed, name_of_listed(*listed), real);
  const Family& family = *find_family(symbol);
  // Other libraries have names like these too, and their functions may take any arguments.
  const char* sibling = family.function.library == Library::cuda     ? "cuInit"
                        : family.function.library == Library::opencl ? "clGetExtensionFunctionAddress"
                                                                     : nullptr;
  if (sibling != nullptr && module.definition(sibling) == nullptr) return real;
  return pooled_entry(family.function,
                      library_name(wire::annotation_of(family.function.library), symbol, family.source), real);
}

void* pooled_entry(const LibraryFunction& function, Token name, void* real) {
  const LibraryBinding* binding = pooled_binding(function, name, real);
  if (binding == nullptr) return real;
  return frametap_pooled_entries + (binding - library_bindings - library_function_count) * FRAMETAP_ENTRY_BYTES;
}

void forget_library_plugins() {
  for (std::atomic<std::uint64_t>& entry : plugin_calls) {
    if (entry.load(std::memory_order_relaxed) != 0) entry.store(0);
  }
}

}  // namespace frametap::recorder
