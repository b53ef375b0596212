// The commands. Each turns its arguments into one job and returns the exit status.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace frametap::inline cli {

struct Command {
  std::string_view name;
  std::string_view purpose;
  int (*run)(const std::vector<std::string>& arguments);
  int failure_status;  ///< For wrong usage, and for any Error.
};

extern const Command profile_command;
extern const Command stats_command;
extern const Command compare_command;
extern const Command bench_command;
extern const Command bisect_command;
extern const Command history_command;
extern const Command export_command;
extern const Command query_command;
extern const Command report_command;
extern const Command top_command;
extern const Command save_command;
extern const Command info_command;
extern const Command check_command;

}  // namespace frametap::inline cli
