// Which definition of a name a given library would get, had the recorder not been in the way.
#pragma once

namespace frametap::recorder {

/// Where a linked call from `caller` would have gone, for a name that no start-up module after the recorder defines.
void* find_for_linked_call(const char* name, const void* caller);

/// What dlsym(handle, name) gives the code at `caller`. Null if there is nothing, or if only dlsym itself can tell;
/// no error is left in dlerror either way.
void* find_for_dlsym(void* handle, const char* name, const void* caller);

}  // namespace frametap::recorder
