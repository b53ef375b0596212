// NVML for two cards of one model, on buses 1 and 0x41, of which card N uses N GiB. With NVML_JETSON, it is one
// integrated GPU that has neither a bus nor memory. The process NVML_PID holds 300 MiB on each. The first card is
// busy and hot, and the second idle. NVML_OLD lacks the instant power.
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int not_supported = 3;
const bool is_jetson = std::getenv("NVML_JETSON") != nullptr;

int write_text(char* out, unsigned size, const char* format, long number = 0) {
  return std::snprintf(out, size, format, number), 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlSystemGetDriverVersion(char* out, unsigned size) { return write_text(out, size, "550.1"); }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = is_jetson ? 1 : 2, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long* card) { return *card = index + 1, 0; }
int nvmlDeviceGetName(long /*card*/, char* out, unsigned size) {
  return write_text(out, size, is_jetson ? "Orin (nvgpu)" : "Scripted RTX");
}
int nvmlDeviceGetUUID(long card, char* out, unsigned size) {
  return write_text(out, size, "GPU-ABCD0000-0000-0000-0000-%012ld", card);
}

int nvmlDeviceGetPciInfo_v3(long card, char* info) {
  const unsigned numbers[] = {0, card == 1 ? 1U : 0x41U, 0, 0x268410DE};
  return is_jetson ? not_supported : (std::memcpy(info + 16, numbers, sizeof numbers), 0);
}

int nvmlDeviceGetMemoryInfo(long card, long* figures) {
  figures[0] = 24L << 30, figures[1] = (23 - card) << 30, figures[2] = card << 30;
  return is_jetson ? not_supported : 0;
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(long /*card*/, unsigned* count, long* words) {
  const char* pid = std::getenv("NVML_PID");
  words[0] = 1, words[1] = 1 << 30;
  words[3] = pid != nullptr ? std::strtol(pid, nullptr, 10) : 0, words[4] = 300 << 20;
  return *count = 2, 0;
}

int nvmlDeviceGetUtilizationRates(long card, unsigned* loads) {
  return loads[0] = card == 1 ? 97 : 0, loads[1] = 11, 0;
}
int nvmlDeviceGetTemperature(long card, int /*place*/, unsigned* degrees) { return *degrees = card == 1 ? 88 : 35, 0; }
int nvmlDeviceGetPowerUsage(long /*card*/, unsigned* milliwatts) { return *milliwatts = 100'000, 0; }
int nvmlDeviceGetEnforcedPowerLimit(long /*card*/, unsigned* milliwatts) { return *milliwatts = 450'000, 0; }
int nvmlDeviceGetCurrentClocksThrottleReasons(long card, unsigned long* bits) {
  return *bits = card == 1 ? 0x20 : 0x1, 0;
}

int nvmlDeviceGetClockInfo(long card, int type, unsigned* megahertz) {
  return *megahertz = type == 2 ? 10'501 : card == 1 ? 2520 : 210, 0;
}

/// The field's id is the first of five words. Its result is in the upper half of the fourth, and its value in the last.
int nvmlDeviceGetFieldValues(long card, int /*count*/, unsigned* field) {
  field[7] = field[0] == 186 && std::getenv("NVML_OLD") == nullptr ? 0 : not_supported;
  return field[8] = card == 1 ? 320'500 : 20'000, 0;
}
}
// NOLINTEND(readability-identifier-naming)
