// What the rest of the recorder tells the part that notices Tracy.
#pragma once

namespace frametap::recorder {

/// Whether this process has a Tracy client that is being recorded.
bool has_tracy_client();

/// The calling thread has named itself. If it is one of Tracy's, its OS calls are not the app's, and are left out.
void note_own_name(const char* name);

}  // namespace frametap::recorder
