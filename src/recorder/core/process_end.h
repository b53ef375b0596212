// What a process tells the collector as it exits.
#pragma once

namespace frametap::recorder {

void note_process_start();

/// For exit and _exit alike.
void note_process_end();

}  // namespace frametap::recorder
