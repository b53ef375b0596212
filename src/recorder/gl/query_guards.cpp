#include "recorder/gl/query_guards.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"

namespace frametap::recorder {
namespace {

using wire::Hook;
using List = Context::List;

/// Of the whole process, since contexts share their lists.
constinit std::atomic<bool> lists_split_primitives{false};

void keep_clear_of_queries(const HookedCall& call, Context& context) {
  if (context.is_in_primitive || (call.hook() == Hook::delete_queries && call.subject() == 0)) return;
  const OwnWork work;
  if (call.hook() == Hook::use_query && context.list == List::compiling) avoid_query_name(call.subject32());
  if (call.hook() != Hook::delete_queries) return context.timer->keep_clear_of(call.subject32());
  context.timer->keep_clear_of_deletion(reinterpret_cast<const unsigned*>(call.subject()),
                                        static_cast<int>(call.arguments[0]));
}

template <class Value>
void share_disjoint_flag(GpuTimer& timer, Word address) {
  auto& value = *reinterpret_cast<Value*>(address);
  if (timer.share_disjoint_flag(value != 0) && value == 0) value = 1;
}

void share_disjoint_flag(const HookedCall& call, GpuTimer& timer) {
  const char* name = wire::name_of(call.id);
  const Word value = call.arguments[1];
  if (after_prefix(name, "glGetBoolean") != nullptr) return share_disjoint_flag<std::uint8_t>(timer, value);
  if (after_prefix(name, "glGetFloat") != nullptr) return share_disjoint_flag<float>(timer, value);
  if (after_prefix(name, "glGetInteger64") != nullptr) return share_disjoint_flag<std::int64_t>(timer, value);
  share_disjoint_flag<std::int32_t>(timer, value);
}

void follow_primitives_and_lists(const HookedCall& call, Context& context) {
  if (call.hook() == Hook::begin || call.hook() == Hook::end) {
    const bool begins = call.hook() == Hook::begin;
    if (context.list != List::none && context.list_is_in_primitive == begins) lists_split_primitives = true;
    if (context.list != List::none) context.list_is_in_primitive = begins;
    if (context.list != List::compiling) context.is_in_primitive = begins;
  } else if (call.hook() == Hook::new_list && context.list == List::none && call.arguments[0] != 0) {
    context.list = call.subject32() == GL_COMPILE_AND_EXECUTE ? List::compiling_and_running : List::compiling;
    context.list_is_in_primitive = false;
  } else if (call.hook() == Hook::end_list && context.list != List::none) {
    context.list = List::none;
    if (context.list_is_in_primitive) lists_split_primitives = true;
  }
}

}  // namespace

bool lists_may_split_primitives() { return lists_split_primitives; }

void guard_before_call(const HookedCall& call, Context& context) {
  const Hook hook = call.hook();
  if (hook == Hook::use_query || hook == Hook::read_query || hook == Hook::delete_queries) {
    keep_clear_of_queries(call, context);
  }
}

void guard_after_call(const HookedCall& call, Context& context) {
  follow_primitives_and_lists(call, context);
  if (call.hook() == Hook::get_state && call.subject32() == gl_gpu_disjoint && context.timer->has_disjoint_flag()) {
    share_disjoint_flag(call, *context.timer);
  }
}

}  // namespace frametap::recorder
