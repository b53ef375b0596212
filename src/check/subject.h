// What the checks run on: one GPU, through one API.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "devices/survey.h"
#include "model/capture.h"

namespace frametap::inline check {

struct Subject {
  Api api;
  std::size_t gpu;    ///< Its index in `frametap info`.
  std::string label;  ///< For the Device column.
  int place;          ///< In the API's list of devices.
  /// As the API gives it. It is empty if an earlier GPU has the same, since a window's GPU is told by its name.
  std::string unique_name;
  bool has_timestamps;
  bool is_software;
  /// They keep the loader away from other drivers, if one of those is broken.
  std::vector<std::pair<std::string, std::string>> variables;
  bool is_first_of_gpu = false;
};

/// A GPU or a driver that no check can run on.
struct Absentee {
  std::string label;
  std::string problem;  ///< It has no paths, which may be private.
  bool has_broken_down;
};

struct Subjects {
  std::vector<Subject> present;
  std::vector<Absentee> absent;
};

/// It looks for the devices of CUDA and OpenCL itself, each in a process that has so long to answer.
Subjects find_subjects(const Survey& survey, Nanoseconds timeout);

}  // namespace frametap::inline check
