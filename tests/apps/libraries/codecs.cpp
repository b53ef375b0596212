// Calls the scripted codecs, and prints all that comes back.
#include <dlfcn.h>
#include <linux/videodev2.h>
#include <cerrno>
#include <cstdio>

#if __has_include(<ffnvcodec/nvEncodeAPI.h>)
#include <ffnvcodec/nvEncodeAPI.h>
#endif

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuvidDecodePicture();
long nvjpegEncodeImage(long, long, double, long, long, long, long, long, long, long, long, long, long, long, long,
                       double, long, long);
int v4l2_ioctl(int file, unsigned long request, ...);
[[gnu::weak]] int MPI_Init(int*, char***);
[[gnu::weak]] int clGetPlatformIDs(unsigned, void*, unsigned*);
[[gnu::weak]] int cuInit(unsigned);
[[gnu::weak]] void GOMP_barrier();
}
// NOLINTEND(readability-identifier-naming)

int main() {
  for (int round = 0; round < 3; ++round) {
    const int result = cuvidDecodePicture();
    std::printf("%d %d\n", result, errno);
    std::printf("%ld\n", nvjpegEncodeImage(1, 2, 0.5, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, -2.25, 15, 1L << 40));
    std::printf("%d\n", reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "cuvidNotInAnyList"))(round));
  }
  v4l2_buffer buffer{};
  std::printf("%d\n", v4l2_ioctl(-1, VIDIOC_QBUF, &buffer));
  const int result = v4l2_ioctl(-1, VIDIOC_DQBUF, &buffer);
  std::printf("%d %d\n", result, errno);
#ifdef NVENCAPI_VERSION
  NV_ENCODE_API_FUNCTION_LIST table{};
  reinterpret_cast<decltype(&NvEncodeAPICreateInstance)>(dlsym(RTLD_DEFAULT, "NvEncodeAPICreateInstance"))(&table);
  std::printf("%d %d\n", table.nvEncEncodePicture(nullptr, nullptr), table.nvEncDestroyEncoder == nullptr ? 1 : 0);
  table.nvEncLockBitstream(nullptr, nullptr);
  table.nvEncGetEncodePresetConfigEx(nullptr, NV_ENC_CODEC_H264_GUID, NV_ENC_PRESET_P1_GUID, {}, nullptr);
#endif
  const bool has_any =
      MPI_Init != nullptr || clGetPlatformIDs != nullptr || cuInit != nullptr || GOMP_barrier != nullptr;
  const bool finds_any =
      dlsym(RTLD_DEFAULT, "clFinish") != nullptr || dlsym(RTLD_DEFAULT, "ompt_start_tool") != nullptr;
  std::puts(has_any || finds_any ? "it sees other libraries" : "it sees no other libraries");
}
