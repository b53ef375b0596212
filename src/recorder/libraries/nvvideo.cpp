// NVIDIA's video encoder hands out its functions in a table. Those of its decoder and of nvJPEG need only timing.
#include "recorder/core/strings.h"
#include "recorder/libraries/call.h"

namespace frametap::recorder {
namespace {

/// The members of NV_ENCODE_API_FUNCTION_LIST after its first word. Later releases only add to them.
constexpr char encoder_functions[] =
    "OpenEncodeSession GetEncodeGUIDCount GetEncodeProfileGUIDCount GetEncodeProfileGUIDs GetEncodeGUIDs "
    "GetInputFormatCount GetInputFormats GetEncodeCaps GetEncodePresetCount GetEncodePresetGUIDs GetEncodePresetConfig "
    "InitializeEncoder CreateInputBuffer DestroyInputBuffer CreateBitstreamBuffer DestroyBitstreamBuffer EncodePicture "
    "LockBitstream UnlockBitstream LockInputBuffer UnlockInputBuffer GetEncodeStats GetSequenceParams "
    "RegisterAsyncEvent UnregisterAsyncEvent MapInputResource UnmapInputResource DestroyEncoder InvalidateRefFrames "
    "OpenEncodeSessionEx RegisterResource UnregisterResource ReconfigureEncoder - CreateMVBuffer DestroyMVBuffer "
    "RunMotionEstimationOnly GetLastErrorString SetIOCudaStreams GetEncodePresetConfigEx GetSequenceParamEx ";

void wrap_encoder(void** table) {
  for (const char* next = encoder_functions; *next != '\0'; next += length_until(next, ' ') + 1) {
    constexpr std::size_t prefix = sizeof "nvEnc" - 1;
    char symbol[40] = "nvEnc";
    copy_bytes(symbol + prefix, next, length_until(next, ' '));
    ++table;
    *table = library_entry_for(symbol, *table);
  }
}

}  // namespace

Word serve_nvvideo(LibraryCall& call) {
  if (call.use() == LibraryUse::none) return call.run_plainly();
  const Word result = call.run();
  if (static_cast<int>(result) == 0) wrap_encoder(call.pointer<void*>(0));
  return result;
}

}  // namespace frametap::recorder
