#include "recorder/annotations/python_marker.h"

#include <csignal>
#include <utility>

#include "recorder/annotations/ranges.h"
#include "recorder/annotations/tracy.h"
#include "recorder/core/frame_end.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/core/thread_marks.h"
#include "recorder/gl/context_hooks.h"

namespace frametap::recorder {
namespace {

/// What a search through modules and classes needs. None of it runs the app's code, as getattr might.
struct Objects {
  const void *function_type, *builtin_type, *method_type, *code_type, *module_type, *holder_types[3];
  Object* (*all_modules)();
  int (*next_item)(Object*, long*, Object**, Object**);
  Object* (*item)(Object*, const char*);
  Object* (*dict_of_module)(Object*);
  const char* (*name_of_module)(Object*);
  Object* (*look_up_in_type)(Object*, Object*);
  Object* (*make_string)(const char*);
  Object* (*code_of_function)(Object*);
  int (*is_subtype)(const void*, const void*);
  unsigned long (*flags_of_type)(const void*);
  long (*size_of_tuple)(Object*);
  Object* (*item_of_tuple)(Object*, long);
};

/// Places of members, in words. They are the same from CPython 3.8 on.
namespace word {
constexpr std::size_t type = 1, definition_of_builtin = 2, definition_of_method = 5, held_function = 2,
                      code_of_definition = 1, vectorcall_offset = 7;
}
constexpr unsigned long has_vectorcall = 1UL << 11, is_metatype = 1UL << 31;

/// It takes as many arguments as any of CPython's calling conventions has.
using CFunction = Object*(Word, Word, Word, Word, Word);

constexpr std::size_t most_wrapped = 4;
constinit Objects objects{};
constinit CFunction* wrapped_functions[most_wrapped]{};
constinit bool is_whole_name_wrapped = false;
constinit Token wrapped_name = 0, first_marker = 0;
constinit thread_local bool is_in_marker = false;

const char* marker() { return recording.settings.python_marker; }

template <class T = void*>
T& member(const void* object, std::size_t place) {
  return static_cast<T*>(const_cast<void*>(object))[place];
}

/// A part of a text.
struct Piece {
  const char* begin;
  const char* end;

  static Piece of(const char* text) { return {text, text + length_until(text)}; }
  [[nodiscard]] bool empty() const { return begin == end; }

  bool operator==(const Piece& other) const {
    if (end - begin != other.end - other.begin) return false;
    for (const char *a = begin, *b = other.begin; a != end; ++a, ++b) {
      if (*a != *b) return false;
    }
    return true;
  }

  /// Removes what follows the last separator, and returns it.
  Piece take_last(char separator) {
    Piece last{end, end};
    while (last.begin != begin && last.begin[-1] != separator) --last.begin;
    end = last.begin != begin ? last.begin - 1 : begin;
    return last;
  }
};

Piece last_name() { return Piece::of(marker()).take_last('.'); }
bool is_bare_name() { return last_name().begin == marker(); }

/// Takes the dotted names at the end of `wanted` that `path` ends with. Returns false if two of them differ.
bool take_shared_end(Piece& wanted, Piece path, char separator) {
  while (!wanted.empty() && !path.empty()) {
    if (!(wanted.take_last('.') == path.take_last(separator))) return false;
  }
  return true;
}

/// Whether `wanted` is the end of the name of the module that has this source file. It may be empty.
bool names_file(Piece wanted, const char* file) {
  Piece path = Piece::of(file);
  if (Piece stem = path; stem.take_last('.') == Piece::of("py")) path = stem;
  if (Piece folder = path; folder.take_last('/') == Piece::of("__init__")) path = folder;
  return take_shared_end(wanted, path, '/') && wanted.empty();
}

bool is_standard_library(const char* file) {
  return after_prefix(file, "<frozen ") != nullptr ||
         (find_text(file, "/lib/python3") != nullptr && find_text(file, "-packages/") == nullptr);
}

/// A decorator's wrapper has another name, and serves other functions too.
void mark_if_named_so(Object* code) {
  Object* name = python.get_attribute(code, "co_name");
  const char* text = name != nullptr ? python.as_utf8(name) : nullptr;
  void* bits = nullptr;
  python.get_extra(code, python.extra_index, &bits);
  if (text != nullptr && Piece::of(text) == last_name() && (reinterpret_cast<Word>(bits) & code_bits::is_marker) == 0)
    python.set_extra(code, python.extra_index, reinterpret_cast<void*>(code_bits::is_marker));
  python.release(name);
}

/// Before 3.11 a method's code does not name its class, but it is among the constants of the class's body.
void mark_method_of(Object* class_body) {
  Object* constants = python.get_attribute(class_body, "co_consts");
  for (long at = 0; constants != nullptr && at < objects.size_of_tuple(constants); ++at) {
    Object* constant = objects.item_of_tuple(constants, at);
    if (member(constant, word::type) == objects.code_type) mark_if_named_so(constant);
  }
  python.release(constants);
}

template <std::size_t Place>
Object* call_wrapped(Word a, Word b, Word c, Word d, Word e) {
  const MarkerCall call(wrapped_name, false);
  Object* result = wrapped_functions[Place](a, b, c, d, e);
  call.end();
  return result;
}

void wrap(CFunction*& slot) {
  constexpr CFunction* wrappers[most_wrapped] = {call_wrapped<0>, call_wrapped<1>, call_wrapped<2>, call_wrapped<3>};
  CFunction* const real = slot;
  for (std::size_t place = 0; place < most_wrapped && real != nullptr; ++place) {
    if (real != wrappers[place]) {
      if (wrapped_functions[place] != nullptr) continue;
      // A module's table of functions may be read-only. The kernel then fails to write there, where we would crash.
      if (system_call(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &slot, sizeof(Word)) != 0) return;
      // Names are hashed in whole words, which GCC would take for a read past the settings.
      const char* volatile name = marker();
      wrapped_name = name_in_file(wire::Annotation::zone, name, nullptr, 0, true) & ~token::ends_frame;
      wrapped_functions[place] = real;
      slot = wrappers[place];
    }
    is_whole_name_wrapped = !is_bare_name();
    return;
  }
}

bool is_class(Object* object) { return (objects.flags_of_type(member(object, word::type)) & is_metatype) != 0; }

void make_marker(Object* callable) {
  for (const void* holder : objects.holder_types) {
    if (callable != nullptr && member(callable, word::type) == holder) callable = member(callable, word::held_function);
  }
  if (callable == nullptr || is_class(callable)) return;
  const void* type = member(callable, word::type);
  if (type == objects.function_type) {
    // The hook knows a bare name when it sees one.
    if (!is_bare_name()) mark_if_named_so(objects.code_of_function(callable));
  } else if (type == objects.method_type || objects.is_subtype(type, objects.builtin_type) != 0) {
    const void* definition =
        member(callable, type == objects.method_type ? word::definition_of_method : word::definition_of_builtin);
    wrap(member<CFunction*>(definition, word::code_of_definition));
  } else if ((objects.flags_of_type(type) & has_vectorcall) != 0) {
    // The functions of nanobind and Cython have types of their own.
    wrap(member<CFunction*>(callable, member<std::size_t>(type, word::vectorcall_offset) / sizeof(Word)));
  }
}

/// Follows a dotted name from a module, through classes and other modules. Null if there is no such thing.
Object* follow(Object* object, const char* path) {
  while (object != nullptr && *path != '\0') {
    char name[sizeof recording.settings.python_marker];
    copy_text(name, path);
    const std::size_t length = length_until(path, '.');
    name[length] = '\0';
    path += path[length] == '.' ? length + 1 : length;
    if (objects.is_subtype(member(object, word::type), objects.module_type) != 0) {
      object = objects.item(objects.dict_of_module(object), name);
    } else {
      Object* key = is_class(object) ? objects.make_string(name) : nullptr;
      object = key != nullptr ? objects.look_up_in_type(object, key) : nullptr;
      python.release(key);
    }
  }
  return object;
}

bool find_objects(const Module& module) {
  const auto type = [&module](const char* name) { return variable_in_use(module, name); };
  Objects found{type("PyFunction_Type"),
                type("PyCFunction_Type"),
                type("PyMethodDescr_Type"),
                type("PyCode_Type"),
                type("PyModule_Type"),
                {type("PyStaticMethod_Type"), type("PyClassMethod_Type"), type("PyInstanceMethod_Type")}};
  const auto get = [&module]<class Function>(Function*& function, const char* name) {
    return (function = reinterpret_cast<Function*>(module.definition(name))) != nullptr;
  };
  // Builds without the GIL, and those that trace references, lay their objects out otherwise.
  const bool is_whole = found.builtin_type != nullptr && found.module_type != nullptr &&
                        member(found.builtin_type, word::type) == type("PyType_Type") &&
                        get(found.all_modules, "PyImport_GetModuleDict") && get(found.next_item, "PyDict_Next") &&
                        get(found.item, "PyDict_GetItemString") && get(found.dict_of_module, "PyModule_GetDict") &&
                        get(found.name_of_module, "PyModule_GetName") && get(found.look_up_in_type, "_PyType_Lookup") &&
                        get(found.make_string, "PyUnicode_FromString") &&
                        get(found.code_of_function, "PyFunction_GetCode") &&
                        get(found.is_subtype, "PyType_IsSubtype") && get(found.flags_of_type, "PyType_GetFlags") &&
                        get(found.size_of_tuple, "PyTuple_Size") && get(found.item_of_tuple, "PyTuple_GetItem");
  objects = is_whole ? found : Objects{};
  return is_whole;
}

/// Tracy's zones reach the collector another way, so any of them may have the marker's name.
bool may_end_frames() {
  return !marker_is_annotated.load(std::memory_order_relaxed) &&
         (recording.settings.profile_python != 0 || !is_bare_name() || !has_tracy_client());
}

}  // namespace

bool marker_needs_hook() { return *marker() != '\0' && !is_whole_name_wrapped && may_end_frames(); }

void start_marker_search(const Module& module) {
  if (*marker() == '\0' || !find_objects(module)) return;
  Object *name = nullptr, *imported = nullptr;
  for (long place = 0; objects.next_item(objects.all_modules(), &place, &name, &imported) != 0;)
    look_for_marker_in(imported);
}

void look_for_marker_in(Object* module) {
  if (objects.item == nullptr || objects.is_subtype(member(module, word::type), objects.module_type) == 0) return;
  Object* error[3];
  python.fetch_error(&error[0], &error[1], &error[2]);
  const char* module_name = objects.name_of_module(module);
  // Any number of the marker's first names may be the last ones of the module's.
  for (const char* rest = marker(); module_name != nullptr && *rest != '\0'; ++rest) {
    if (rest != marker() && rest[-1] != '.') continue;
    Piece prefix{marker(), rest != marker() ? rest - 1 : rest};
    if (take_shared_end(prefix, Piece::of(module_name), '.') && prefix.empty()) make_marker(follow(module, rest));
  }
  python.restore_error(error[0], error[1], error[2]);
}

Word marker_bits_of(Object* code, const char* name, const char* file) {
  if (*marker() == '\0') return 0;
  if (compare(name, "_find_and_load") == 0) return code_bits::imports;
  // A name like `update` is meant for the app's code.
  if (is_bare_name() && is_standard_library(file)) return 0;
  if (Piece of_class = Piece::of(marker()); python.minor_version < 11 && objects.item != nullptr) {
    of_class.take_last('.');
    if (of_class.take_last('.') == Piece::of(name) && names_file(of_class, file)) mark_method_of(code);
  }
  Piece wanted = Piece::of(marker());
  return take_shared_end(wanted, Piece::of(name), '.') && names_file(wanted, file) ? code_bits::is_marker : 0;
}

MarkerCall::MarkerCall(Token name, bool is_always_zone)
    : name_(name),
      is_always_zone_(is_always_zone),
      is_outermost_(!std::exchange(is_in_marker, true)),
      start_(begin_range(name)) {}

void MarkerCall::end() const {
  const wire::Ticks end = now();
  if (is_outermost_) is_in_marker = false;
  const bool ends_frame = is_outermost_ && may_end_frames() && recording_is_on();
  if (ends_frame || is_always_zone_ || (name_ & token::is_capture_range) != 0) store_range(name_, start_, end);
  if (!ends_frame) return;
  mark_thread_at(end);
  count_marker(end, end);
  end_frame_in_current_context();

  if (first_marker == 0) first_marker = name_;
  if (static constinit Token last_told = 0; name_ != first_marker && std::exchange(last_told, name_) == 0) {
    store_text(wire::Topic::python_marker, {text_of(first_marker)});
    store_text(wire::Topic::python_marker, {text_of(name_)});
  }
}

}  // namespace frametap::recorder
