// The process that runs the workloads. It is frametap's own program, started again with a hidden flag.
#pragma once

namespace frametap::inline check {

inline constexpr char worker_flag[] = "--check-worker";

/// Serves the `frametap check` that started it, until that lets go.
[[noreturn]] void be_check_worker();

}  // namespace frametap::inline check
