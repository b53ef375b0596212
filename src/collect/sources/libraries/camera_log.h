// The source of each camera's dropped frames and latency, as counters.
#pragma once

#include <map>

#include "collect/source.h"

namespace frametap::inline collect {

class CameraLog final : public Source {
 public:
  explicit CameraLog(Target& target) : target_(target) {}

  void take(const Note& note) override;
  void forget(ProcessId process) override;

 private:
  struct Camera {
    std::uint64_t sequence;
    double dropped = 0;
  };

  void count(const Note& note, const std::string& counter, double value);

  Target& target_;
  std::map<std::pair<ProcessId, std::string>, Camera> cameras_;
  std::map<std::string, NameId> counters_;
};

}  // namespace frametap::inline collect
