// Tells which queues of different APIs are on one GPU. All that the APIs have in common is a name.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/apis.h"
#include "model/ids.h"

namespace frametap::inline collect {

class GpuNames {
 public:
  /// Returns the value for Queue::gpu. `handle` tells a process's devices of one API apart.
  std::string identify(ProcessId process, Api api, const std::string& name, std::uint64_t handle);
  /// Whether the process has another device of that API and name. It is then not known which is which in another API.
  [[nodiscard]] bool has_namesake(ProcessId process, Api api, const std::string& name) const;
  /// Empty unless exactly one GPU fits.
  [[nodiscard]] std::string of_opengl(const std::string& renderer) const;
  void forget(ProcessId process);

 private:
  /// The handles, in the order in which the process used them.
  std::map<std::tuple<ProcessId, Api, std::string>, std::vector<std::uint64_t>> namesakes_;
  std::map<std::string, std::size_t> counts_;
};

}  // namespace frametap::inline collect
