// The app's environment: ours, with the user's additions and what loads the recorder.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>
#include "wire/libraries.h"

namespace frametap::inline launch {

class Environment {
 public:
  static Environment of_this_process();

  [[nodiscard]] std::optional<std::string> get(const std::string& name) const;
  void set(const std::string& name, const std::string& value);
  void unset(const std::string& name);

  /// Puts the recorder first among the preloads, and shows the Vulkan loader its layer. The user's own of both stay.
  void load_recorder(const std::string& recorder, const std::string& channel, wire::Libraries named);

  /// NVTX takes one tool. If the user has named another, that stays, and is returned.
  std::optional<std::string> inject_into_nvtx(const std::string& recorder);

  /// The variables that steer graphics drivers. No others are stored, since people mail captures around.
  [[nodiscard]] std::map<std::string, std::string> graphics_variables() const;

  /// As NAME=VALUE, in their original order.
  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }

 private:
  void prepend(const std::string& name, const std::string& item);
  /// `otherwise` stands for a list that is unset or empty.
  void append(const std::string& name, char separator, const std::string& item, const std::string& otherwise = "");
  void offer_layer(const std::string& folder);

  std::vector<std::string> entries_;
};

/// The recorder that belongs to this program, in ../lib/frametap.
std::string find_recorder();

/// Those of the libraries in --trace whose exports go into LD_PRELOAD.
wire::Libraries preloaded_among(wire::Libraries named);

}  // namespace frametap::inline launch
