// NVML for two cards of one model, on buses 1 and 0x41, of which card N uses N GiB. With NVML_JETSON, it is one
// integrated GPU that has neither a bus nor memory. The process NVML_PID holds 300 MiB on each.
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
}
// NOLINTEND(readability-identifier-naming)
