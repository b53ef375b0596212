// It uses only layouts and constants of CPython's stable ABI, and runs with the GIL held.
#include "recorder/annotations/python_zones.h"

#include <utility>
#include "recorder/annotations/ranges.h"
#include "recorder/core/memory.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {
namespace {

struct PyObject {
  long references;
  PyObject* type;
};

struct Method {
  static constexpr int no_arguments = 4, one_argument = 8, array = 0x80, with_keywords = 2;

  const char* name;
  void* function;
  int flags;
  const char* text = nullptr;
};

struct TypeSlot {
  static constexpr int methods = 64;

  int number;
  void* value;
};

struct TypeSpec {
  const char* name;
  int size, item_size;
  unsigned flags;
  TypeSlot* slots;
};

struct Interpreter {
  PyObject *none, *string_type;
  PyObject* (*make_type)(TypeSpec*, PyObject*);
  PyObject* (*make_function)(Method*, PyObject*, PyObject*);
  PyObject* (*make_tuple)(long, ...);
  PyObject* (*allocate)(PyObject*, long);
  PyObject* (*call)(PyObject*, ...);
  PyObject* (*from_number)(unsigned long long);
  unsigned long long (*as_number)(PyObject*);
  PyObject* (*current_frame)();
  PyObject* (*code_of)(PyObject*);
  int (*position_of)(PyObject*);
  void (*hold)(PyObject*);
  void (*release)(PyObject*);
  void* (*take_memory)(std::size_t);
  void (*free_memory)(void*);
};

constinit Interpreter api{};

/// An app may keep a zone, and share it among threads and tasks.
struct Entry {
  wire::Ticks start;  ///< 0 for none.
  const void* frame;
  const void* thread;
  Entry* earlier;
};

struct Zone : PyObject {
  Token token;
  Entry latest;
};

/// For one import of the package. It is never freed.
struct Package {
  /// It holds its name and its code, so that no others get their addresses.
  struct Site {
    PyObject *name, *code;
    int position;
    Token token;
  };

  PyObject *zone_type, *token_of, *other;
  Site sites[512];
};

PyObject* none() { return api.hold(api.none), api.none; }

wire::Ticks begin_zone(Token token) {
  whereabouts.enter_zone(token & token::place);
  return begin_range(token);
}

PyObject* end_zone(Token token, wire::Ticks start, wire::Ticks end) {
  store_range(token, start, end);
  whereabouts.leave_zone();
  return none();
}

PyObject* enter(Zone* zone, PyObject* /*nothing*/) {
  Entry* earlier = zone->latest.start != 0 ? static_cast<Entry*>(api.take_memory(sizeof(Entry))) : nullptr;
  if (earlier != nullptr) *earlier = zone->latest;
  zone->latest = {0, api.current_frame(), &stream, earlier};
  zone->latest.start = begin_zone(zone->token);
  return none();
}

PyObject* leave(Zone* zone, PyObject* const* /*arguments*/, long /*count*/) {
  const wire::Ticks end = now();
  if (zone->latest.start == 0) return none();
  // The latest that this frame has entered, or else this thread.
  Entry* own = &zone->latest;
  const void* frame = own->earlier != nullptr ? api.current_frame() : nullptr;
  const auto fit = [frame](const Entry& entry) {
    return (entry.frame == frame ? 2 : 0) + (entry.thread == &stream ? 1 : 0);
  };
  for (Entry* each = own->earlier; each != nullptr; each = each->earlier) own = fit(*each) > fit(*own) ? each : own;
  const wire::Ticks start = std::exchange(own->start, 0);
  for (Entry* each = &zone->latest; each->earlier != nullptr; each = each->earlier) {
    if (each != own && each->earlier != own) continue;
    Entry* spare = each->earlier;
    each == own ? void(*each = *spare) : void(each->earlier = spare->earlier);
    api.free_memory(spare);
    break;
  }
  return end_zone(zone->token, start, end);
}

PyObject* token_of_zone(Zone* zone, PyObject* /*nothing*/) { return api.from_number(zone->token); }

PyObject* make_zone(PyObject* self, PyObject* const* arguments, long count, PyObject* keywords) {
  auto& package = *reinterpret_cast<Package*>(api.as_number(self));
  // Given nothing, it raises the error that Python would.
  if (count != (keywords == nullptr ? 1 : 0)) return api.call(package.other, nullptr);
  PyObject* name = arguments[0];
  PyObject* frame = api.current_frame();
  if (name->type != api.string_type || frame == nullptr) return api.call(package.other, name, nullptr);

  PyObject* code = api.code_of(frame);
  const int position = api.position_of(frame);
  Package::Site& site = package.sites[((reinterpret_cast<Word>(code) ^ reinterpret_cast<Word>(name)) / 16 + position) %
                                      std::size(package.sites)];
  Token token = site.token;
  if (site.name != name || site.code != code || site.position != position) {
    PyObject* number = api.call(package.token_of, name, nullptr);
    if (number == nullptr) return api.release(code), nullptr;
    token = static_cast<Token>(api.as_number(number));
    api.release(number), api.hold(name);
    const Package::Site old = std::exchange(site, {name, code, position, token});
    api.release(old.name), code = old.code;
  }
  api.release(code);
  auto* zone = static_cast<Zone*>(api.allocate(package.zone_type, 0));
  if (zone != nullptr) zone->token = token;
  return zone;
}

PyObject* start_by_token(PyObject* /*self*/, PyObject* token) {
  return api.from_number(begin_zone(static_cast<Token>(api.as_number(token))));
}

PyObject* record(PyObject* /*self*/, PyObject* const* arguments, long /*count*/) {
  const wire::Ticks end = now();
  return end_zone(static_cast<Token>(api.as_number(arguments[0])), api.as_number(arguments[1]), end);
}

bool find_api(const Module& module) {
  Interpreter found{static_cast<PyObject*>(variable_in_use(module, "_Py_NoneStruct")),
                    static_cast<PyObject*>(variable_in_use(module, "PyUnicode_Type"))};
  const auto get = [&module]<class Function>(Function*& function, const char* name) {
    return (function = reinterpret_cast<Function*>(module.definition(name))) != nullptr;
  };
  const bool is_whole =
      get(found.make_type, "PyType_FromSpecWithBases") && get(found.make_function, "PyCFunction_NewEx") &&
      get(found.make_tuple, "PyTuple_Pack") && get(found.allocate, "PyType_GenericAlloc") &&
      get(found.call, "PyObject_CallFunctionObjArgs") && get(found.from_number, "PyLong_FromUnsignedLongLong") &&
      get(found.as_number, "PyLong_AsUnsignedLongLongMask") && get(found.current_frame, "PyEval_GetFrame") &&
      get(found.code_of, "PyFrame_GetCode") &&
      (get(found.position_of, "PyFrame_GetLasti") || get(found.position_of, "PyFrame_GetLineNumber")) &&
      get(found.hold, "Py_IncRef") && get(found.release, "Py_DecRef") && get(found.take_memory, "PyMem_Malloc") &&
      get(found.free_memory, "PyMem_Free");
  // A second interpreter in the process does without.
  if (!is_whole || (api.call != nullptr && api.call != found.call)) return false;
  return api = found, true;
}

}  // namespace

void* make_python_zones(const void* in_interpreter, void* bases, void* token_of, void* other) {
  static Method methods[] = {{"__enter__", reinterpret_cast<void*>(enter), Method::no_arguments},
                             {"__exit__", reinterpret_cast<void*>(leave), Method::array},
                             {"_token", reinterpret_cast<void*>(token_of_zone), Method::no_arguments},
                             {}};
  static Method functions[] = {
      {"zone", reinterpret_cast<void*>(make_zone), Method::array | Method::with_keywords,
       "zone(name)\n--\n\nTimes a `with` block, or each call of the function that it decorates."},
      {"start", reinterpret_cast<void*>(start_by_token), Method::one_argument},
      {"record", reinterpret_cast<void*>(record), Method::array}};
  static TypeSlot slots[] = {{TypeSlot::methods, methods}, {}};
  static TypeSpec spec{"frametap.Zone", sizeof(Zone), 0, 0, slots};
  auto* package =
      find_api(module_with_code_at(in_interpreter)) ? static_cast<Package*>(map_pages(sizeof(Package))) : nullptr;
  if (package == nullptr) return nullptr;
  api.hold(package->token_of = static_cast<PyObject*>(token_of));
  api.hold(package->other = static_cast<PyObject*>(other));
  package->zone_type = api.make_type(&spec, static_cast<PyObject*>(bases));
  PyObject* self = api.from_number(reinterpret_cast<Word>(package));
  if (package->zone_type == nullptr || self == nullptr) return nullptr;
  return api.make_tuple(3, api.make_function(&functions[0], self, nullptr),
                        api.make_function(&functions[1], self, nullptr),
                        api.make_function(&functions[2], self, nullptr));
}

}  // namespace frametap::recorder
