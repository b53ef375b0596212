// NVIDIA's video decoder, its JPEG library and a Jetson's libv4l2, as far as their names go. Its encoder has the table
// of the real header, where that is installed.
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <cerrno>
#include <cstdio>
#include <initializer_list>

#if __has_include(<ffnvcodec/nvEncodeAPI.h>)
#include <ffnvcodec/nvEncodeAPI.h>
#endif

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuvidDecodePicture() { return usleep(2000), errno = ENOTTY, 7; }

/// It has as many arguments of each kind as the wrapper passes on.
long nvjpegEncodeImage(long a, long b, double x, long c, long d, long e, long f, long g, long h, long i, long j, long k,
                       long l, long m, long n, double y, long o, long p) {
  for (const long each : {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p}) std::printf("%ld ", each);
  return std::printf("%g %g\n", x, y), -5'000'000'000;
}

int cuvidNotInAnyList(int value) { return value + 1; }

/// A codec's plug-in answers by itself, and passes a camera's requests on.
int v4l2_ioctl(int file, unsigned long request, void* argument) {
  return request == VIDIOC_QBUF ? 0 : ioctl(file, request, argument);
}

#ifdef NVENCAPI_VERSION
NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST* functionList) {
  functionList->nvEncEncodePicture = [](void*, NV_ENC_PIC_PARAMS*) { return NV_ENC_ERR_NEED_MORE_INPUT; };
  functionList->nvEncLockBitstream = [](void*, NV_ENC_LOCK_BITSTREAM*) { return usleep(3000), NV_ENC_SUCCESS; };
  functionList->nvEncGetEncodePresetConfigEx = [](void*, GUID codec, GUID preset, NV_ENC_TUNING_INFO,
                                                  NV_ENC_PRESET_CONFIG*) {
    return std::printf("%x %x\n", codec.Data1, preset.Data4[7]), NV_ENC_SUCCESS;
  };
  return NV_ENC_SUCCESS;
}
#endif
}
// NOLINTEND(readability-identifier-naming)
