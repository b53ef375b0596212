// The kernel's files that hold one figure each, and the usual ways to make a probe of them.
#pragma once

#include <filesystem>
#include <memory>

#include "base/file.h"
#include "sensors/probe.h"

namespace frametap::inline sensors {

/// It stays open, since opening costs more than reading. Copies share the descriptor.
class SensorFile {
 public:
  explicit SensorFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Its first bytes, or none if its unit is switched off. Throws Error if it has failed.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::optional<double> number() const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<Descriptor> file_ = std::make_shared<Descriptor>();
};

/// How fast a running total grows, for each second.
class Slope {
 public:
  /// Nothing at first, and when the total has started again.
  std::optional<double> next(std::optional<double> total);

 private:
  std::optional<double> total_;
  std::chrono::steady_clock::time_point time_;
};

/// Makes the probes of one device. A file that does not exist is left out.
class DeviceFiles {
 public:
  using Paths = std::vector<std::filesystem::path>;

  /// A GPU that is asleep is not woken: its sensors have no values while `power_status` says so.
  DeviceFiles(std::string device, std::vector<SensorProbe>& probes, const std::filesystem::path& power_status = {});

  /// The sensor is the highest of the files' figures, times `scale`.
  void add(const std::string& name, SensorKind kind, const Paths& paths, double scale);
  /// Power, from a file that counts microjoules.
  void add_energy(const std::filesystem::path& path, const std::string& name, SensorKind kind);
  /// It is on while any file is not 0 or, for files that count events, while any has grown.
  void add_flag(const char* name, const Paths& paths, bool counts_events = false);
  void add_probe(const std::filesystem::path& subject, std::function<void(Readings&)> read);

 private:
  std::string device_;
  std::vector<SensorProbe>& probes_;
  std::optional<SensorFile> power_status_;
};

bool is_there(const std::filesystem::path& path);

}  // namespace frametap::inline sensors
