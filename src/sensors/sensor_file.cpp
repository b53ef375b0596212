#include "sensors/sensor_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline sensors {
namespace {

/// A Jetson gives -256 °C for a unit that is switched off.
constexpr double coldest = -100;

DeviceFiles::Paths existing(DeviceFiles::Paths paths) {
  std::erase_if(paths, std::not_fn(is_there));
  return paths;
}

}  // namespace

bool is_there(const std::filesystem::path& path) { return access(path.c_str(), F_OK) == 0; }

std::string SensorFile::text() const {
  // A device that goes and comes back has new files.
  if (struct stat status{}; fstat(file_->get(), &status) != 0 || status.st_nlink == 0)
    *file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  char bytes[256];
  const ssize_t count = file_->is_open() ? pread(file_->get(), bytes, sizeof bytes, 0) : -1;
  if (count >= 0) return {bytes, static_cast<std::size_t>(count)};
  const int error = errno;
  *file_ = {};
  // Drivers say in all these ways that a unit is switched off, or lacks the sensor.
  for (const int harmless : {EAGAIN, EBUSY, ENODATA, ENXIO, EINVAL, EOPNOTSUPP}) {
    if (error == harmless) return "";
  }
  fail("{}", describe_errno(error));
}

std::optional<double> SensorFile::number() const {
  const std::string whole = text();
  if (trim(whole).empty()) return std::nullopt;
  const std::optional<std::int64_t> value = parse_integer(trim(whole));
  if (!value) fail("it does not hold a number");
  return static_cast<double>(*value);
}

std::optional<double> Slope::next(std::optional<double> total) {
  const auto now = std::chrono::steady_clock::now();
  const std::optional<double> before = std::exchange(total_, total);
  const Nanoseconds elapsed = now - std::exchange(time_, now);
  if (!before || !total || *total < *before) return std::nullopt;
  return (*total - *before) / to_seconds(elapsed);
}

DeviceFiles::DeviceFiles(std::string device, std::vector<SensorProbe>& probes,
                         const std::filesystem::path& power_status)
    : device_(std::move(device)), probes_(probes) {
  if (is_there(power_status)) power_status_.emplace(power_status);
}

void DeviceFiles::add_probe(const std::filesystem::path& subject, std::function<void(Readings&)> read) {
  probes_.push_back({subject, [status = power_status_, read = std::move(read)](Readings& out) {
                       if (!status || !status->text().starts_with("suspend")) read(out);
                     }});
}

void DeviceFiles::add(const std::string& name, SensorKind kind, const Paths& paths, double scale) {
  const Paths found = existing(paths);
  if (found.empty()) return;
  add_probe(found.front(), [id = SensorId{device_, name, kind}, scale,
                            files = std::vector<SensorFile>(found.begin(), found.end())](Readings& out) {
    std::optional<double> highest;
    for (const SensorFile& file : files) highest = std::max(highest, file.number());
    if (highest && *highest * scale > coldest) out.add(id, *highest * scale);
  });
}

void DeviceFiles::add_energy(const std::filesystem::path& path, const std::string& name, SensorKind kind) {
  // The processor's own counter is only for root.
  if (access(path.c_str(), R_OK) != 0) return;
  add_probe(path,
            [id = SensorId{device_, name, kind}, file = SensorFile(path), slope = Slope()](Readings& out) mutable {
              if (const std::optional<double> rate = slope.next(file.number())) out.add(id, *rate / 1e6);
            });
}

void DeviceFiles::add_flag(const char* name, const Paths& paths, bool counts_events) {
  const Paths found = existing(paths);
  if (found.empty()) return;
  add_probe(found.front(), [device = device_, name, counts_events, slope = Slope(),
                            files = std::vector<SensorFile>(found.begin(), found.end())](Readings& out) mutable {
    std::optional<double> sum;
    for (const SensorFile& file : files) {
      if (const std::optional<double> value = file.number()) sum = sum.value_or(0) + *value;
    }
    if (counts_events) sum = slope.next(sum);
    if (sum) out.add_flag(device, name, *sum > 0);
  });
}

}  // namespace frametap::inline sensors
