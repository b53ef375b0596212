#include "memory/gl_objects.h"

#include <GL/gl.h>

#include "base/text.h"

namespace frametap::inline memory {

void GlObjects::count(const Group::value_type& object, void (Ledger::*how)(const Holding&)) {
  if (const std::optional<Holding> holding = object.second.holding(object.first.first)) (ledger_.*how)(*holding);
}

void GlObjects::apply(const wire::ContextChange& note) {
  groups_.apply(note, [this](const Group& group) {
    for (const auto& object : group) count(object, &Ledger::remove);
  });
  if (note.kind != wire::ContextChange::Kind::created) return;
  for (const char* category : {"Textures", "Buffers", "Renderbuffers"})
    ledger_.open(category, memory_source::estimated);
}

template <class Change>
void GlObjects::change(std::uint64_t context, Key key, Change how) {
  Group& group = groups_.of(context);
  const auto object = group.try_emplace(key).first;
  count(*object, &Ledger::remove);
  if (how(object->second)) return count(*object, &Ledger::add);
  group.erase(object);
}

bool GlObjects::apply(const wire::GlObject& note) {
  bool is_known = true;
  // Each target has a texture 0 of its own.
  const bool is_face = note.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X < 6;
  const std::uint64_t name =
      note.name != 0 ? note.name : std::uint64_t{is_face ? GL_TEXTURE_CUBE_MAP : note.target} << 32;
  change(note.context, {note.kind, name}, [&](GlStorage& storage) {
    if (note.change == wire::GlChange::deleted) return false;
    is_known = storage.apply(note);
    return true;
  });
  return is_known;
}

void GlObjects::apply(const wire::ObjectLabel& note) {
  change(note.owner, {note.kind, note.handle},
         [&](GlStorage& storage) { return storage.label = text_of(note.text), true; });
}

}  // namespace frametap::inline memory
