#include "memory/gl_objects.h"

#include <GL/gl.h>

#include "base/text.h"

namespace frametap::inline memory {

void GlObjects::count(const Group::value_type& object, void (Ledger::*how)(const Holding&)) {
  if (const std::optional<Holding> holding = object.second.holding(object.first.first)) (ledger_.*how)(*holding);
}

void GlObjects::destroy(std::uint64_t context) {
  const auto doomed = contexts_.extract(context);
  if (!doomed || doomed.mapped().group.use_count() != 1) return;
  for (const auto& object : *doomed.mapped().group) count(object, &Ledger::remove);
}

void GlObjects::apply(const wire::ContextChange& note) {
  using Kind = wire::ContextChange::Kind;
  for (auto context = contexts_.begin(); note.kind == Kind::display_terminated && context != contexts_.end();) {
    const auto each = context++;
    if (each->second.display == note.display && !each->second.is_kept) destroy(each->first);
  }
  if (note.kind == Kind::kept) return void(contexts_[note.context].is_kept = true);
  const bool is_kept = contexts_.contains(note.context) && contexts_[note.context].is_kept;
  if (note.kind != Kind::created && is_kept != (note.kind == Kind::released)) return;
  // One that is created may have the handle of one that went with its X display.
  destroy(note.context);
  if (note.kind != Kind::created) return;
  const auto other = contexts_.find(note.shares_with);
  contexts_[note.context] = {
      note.display, other != contexts_.end() && other->second.group ? other->second.group : std::make_shared<Group>()};
  for (const char* category : {"Textures", "Buffers", "Renderbuffers"})
    ledger_.open(category, memory_source::estimated);
}

template <class Change>
void GlObjects::change(std::uint64_t context, Key key, Change how) {
  // It may have been made before a fork.
  std::shared_ptr<Group>& group = contexts_[context].group;
  if (!group) group = std::make_shared<Group>();
  const auto object = group->try_emplace(key).first;
  count(*object, &Ledger::remove);
  if (how(object->second)) return count(*object, &Ledger::add);
  group->erase(object);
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
