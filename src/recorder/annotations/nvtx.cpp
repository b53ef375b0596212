// Serves NVTX. Each copy of it in a process opens the library that NVTX_INJECTION64_PATH names, and lets that fill in
// its tables of functions. The numbers and layouts here are those of its published interface.
#include <pthread.h>

#include "recorder/annotations/ranges.h"
#include "recorder/core/abi.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {
namespace {

using wire::Annotation;

/// A domain's handle is the token of its name. The default domain's is 0.
using Handle = Word;

struct Attributes {
  std::uint16_t version;
  std::uint16_t size;
  std::uint32_t unused[7];
  enum class Type : std::int32_t { ascii = 1, wide, registered } type;
  Word message;
};
static_assert(sizeof(Attributes) == 48);

/// As UTF-8.
struct Narrowed {
  char text[wire::max_label_bytes + 4];

  explicit Narrowed(const wchar_t* wide) {
    char* out = text;
    for (; wide != nullptr && *wide != 0 && out < text + wire::max_label_bytes; ++wide) {
      const std::uint32_t code = static_cast<std::uint32_t>(*wide) <= 0x10FFFF ? *wide : 0xFFFD;
      const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
      *out++ = static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> 6 * more);
      for (int shift = 6 * (more - 1); shift >= 0; shift -= 6)
        *out++ = static_cast<char>(0x80 | (code >> shift & 0x3F));
    }
    *out = '\0';
  }
};

Token domain_of(Handle handle) { return static_cast<Token>(handle) & token::place; }

NewName in_domain(Annotation kind, const char* text, Token domain) {
  return {kind, text, domain != 0 ? text_of(domain) : "", 0};
}

Token name_of(Annotation kind, Token domain, const char* text) {
  text = text != nullptr ? text : "";
  return find_name(hash_text(text, seed_of(kind, domain)), [&] { return in_domain(kind, text, domain); });
}

Token name_of(Annotation kind, Token domain, const wchar_t* text) { return name_of(kind, domain, Narrowed(text).text); }

Attributes::Type type_of(const Attributes* event) {
  return event != nullptr && event->size >= sizeof *event ? event->type : Attributes::Type{};
}

/// Null for a message that is not plain text. A registered string's handle is the address of its text.
const char* plain_text(const char* text) { return text; }
const char* plain_text(const wchar_t* /*text*/) { return nullptr; }
const char* plain_text(const Attributes* event) {
  using enum Attributes::Type;
  return type_of(event) == ascii || type_of(event) == registered ? reinterpret_cast<const char*>(event->message)
                                                                 : nullptr;
}

Token name_of(Annotation kind, Token domain, const Attributes* event) {
  if (type_of(event) == Attributes::Type::wide)
    return name_of(kind, domain, reinterpret_cast<const wchar_t*>(event->message));
  return name_of(kind, domain, plain_text(event));
}

std::uint64_t key_of(Annotation kind, Handle domain) {
  return std::uint64_t{domain_of(domain)} << 3 | static_cast<std::uint32_t>(kind);
}

template <class Message>
Token learn_name(Annotation kind, Handle domain, const Message* message) {
  const Token name = name_of(kind, domain_of(domain), message);
  thread_ranges->names.keep(plain_text(message), key_of(kind, domain), name);
  return name;
}

template <class Message>
void mark(Handle domain, const Message* message) {
  const Token name = name_of(Annotation::mark, domain_of(domain), message);
  const wire::Ticks time = now();
  store_range(name, time, time);
}

template <class Message>
[[gnu::noinline]] std::uint64_t start_slowly(Handle domain, const Message* message) {
  if (own_ranges() == nullptr) return 0;
  const Token name = learn_name(Annotation::start_end, domain, message);
  return start_range(*thread_ranges, name, now());
}

template <class Message>
[[gnu::always_inline]] inline std::uint64_t start(Handle domain, const Message* message) {
  const std::optional<Begun> begun = begin_known(plain_text(message), key_of(Annotation::start_end, domain));
  return begun ? start_range(*thread_ranges, begun->name, begun->start) : start_slowly(domain, message);
}

void end(Handle /*domain*/, std::uint64_t id) { end_started_range(id); }

template <class Message>
[[gnu::noinline]] int push_slowly(Handle domain, const Message* message) {
  if (own_ranges() == nullptr) return -1;
  const Token name = learn_name(Annotation::push_pop, domain, message);
  return thread_ranges->nvtx.push(name, domain_of(domain), now());
}

template <class Message>
[[gnu::always_inline]] inline int push(Handle domain, const Message* message) {
  const std::optional<Begun> begun = begin_known(plain_text(message), key_of(Annotation::push_pop, domain));
  if (!begun || !thread_ranges->nvtx.has_room()) return push_slowly(domain, message);
  return thread_ranges->nvtx.push(begun->name, domain_of(domain), begun->start);
}

[[gnu::always_inline]] inline int pop(Handle domain) {
  OpenRanges* ranges = own_ranges();
  return ranges != nullptr ? ranges->nvtx.pop(domain_of(domain), "nvtxRangePop") : -1;
}

template <class Character>
Handle register_text(const Character* text) {
  return name_of(Annotation::nvtx_text, 0, text);
}

template <class Character>
Handle register_in(Handle /*domain*/, const Character* text) {
  return reinterpret_cast<Handle>(text_of(static_cast<Token>(register_text(text))));
}

void name_thread(std::uint32_t tid, const char* name) {
  // Programs pass either kind of id.
  wire::ThreadName note{
      tid == static_cast<std::uint32_t>(pthread_self()) ? static_cast<std::uint64_t>(system_call(SYS_gettid)) : tid,
      {}};
  copy_text(note.name, name != nullptr ? name : "");
  store_note(now(), note);
}

void name_thread_widely(std::uint32_t tid, const wchar_t* name) { name_thread(tid, Narrowed(name).text); }

template <auto Function, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return Function(0, arguments...);
}

using Pointer = void (*)();

struct Callbacks {
  std::size_t size;
  int (*get_table)(int module, Pointer*** table, unsigned* size);
};

/// One of NVTX's tables. What is left unset does nothing.
class Table {
 public:
  Table(const Callbacks& callbacks, int module) {
    if (callbacks.get_table(module, &places_, &size_) == 0) size_ = 0;
  }

  /// Sets the places from `first` on.
  template <class... Functions>
  void set(unsigned first, Functions*... functions) const {
    for (const Pointer function : {reinterpret_cast<Pointer>(functions)...}) {
      if (first < size_ && places_[first] != nullptr) *places_[first] = function;
      ++first;
    }
  }

  /// A function for attributes, then one for text, then one for wide text.
  template <auto OfAttributes, auto OfText, auto OfWideText>
  void set_for_default_domain(unsigned first) const {
    set(first, in_default_domain<OfAttributes, const Attributes*>, in_default_domain<OfText, const char*>,
        in_default_domain<OfWideText, const wchar_t*>);
  }

 private:
  Pointer** places_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

FRAMETAP_EXPORT int InitializeInjectionNvtx2(const void* (*get_export_table)(std::uint32_t)) {
  constexpr std::uint32_t callbacks_table = 1;
  const auto* callbacks = static_cast<const Callbacks*>(get_export_table(callbacks_table));
  if (!recording_is_on() || callbacks == nullptr || callbacks->size < sizeof *callbacks) return 0;

  const Table core(*callbacks, 1);
  core.set_for_default_domain<mark<Attributes>, mark<char>, mark<wchar_t>>(1);
  core.set_for_default_domain<start<Attributes>, start<char>, start<wchar_t>>(4);
  core.set(7, end_started_range);
  core.set_for_default_domain<push<Attributes>, push<char>, push<wchar_t>>(8);
  core.set(11, in_default_domain<pop>);
  core.set(14, name_thread, name_thread_widely);

  const Table with_domains(*callbacks, 5);
  with_domains.set(1, mark<Attributes>, start<Attributes>, end, push<Attributes>, pop);
  with_domains.set(10, register_in<char>, register_in<wchar_t>, register_text<char>, register_text<wchar_t>);
  return 1;
}

}  // namespace frametap::recorder
