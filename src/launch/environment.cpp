#include "launch/environment.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "wire/channel.h"

namespace frametap::inline launch {
namespace {

bool steers_graphics(std::string_view name) {
  constexpr std::string_view prefixes[] = {"MESA_", "LIBGL_", "GALLIUM_", "LP_",   "ZINK_",     "EGL_",       "VK_",
                                           "__GL_", "__GLX_", "__EGL_",   "__NV_", "DRI_PRIME", "vblank_mode"};
  // Other software uses some of the same prefixes.
  constexpr std::string_view secrets[] = {"TOKEN", "SECRET", "PASS", "KEY", "AUTH"};
  return std::any_of(std::begin(prefixes), std::end(prefixes), [&](auto prefix) { return name.starts_with(prefix); }) &&
         std::none_of(std::begin(secrets), std::end(secrets), [&](auto word) { return name.find(word) != name.npos; });
}

}  // namespace

Environment Environment::of_this_process() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.entries_.emplace_back(*entry);
  return environment;
}

std::optional<std::string> Environment::get(const std::string& name) const {
  for (const std::string& entry : entries_) {
    if (entry.starts_with(name + '=')) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

void Environment::unset(const std::string& name) {
  std::erase_if(entries_, [&](const std::string& entry) { return entry.starts_with(name + '='); });
}

void Environment::set(const std::string& name, const std::string& value) {
  unset(name);
  entries_.push_back(name + '=' + value);
}

void Environment::prepend(const std::string& name, const std::string& item) {
  const std::string rest = get(name).value_or("");
  set(name, rest.empty() ? item : item + ':' + rest);
}

void Environment::append(const std::string& name, char separator, const std::string& item,
                         const std::string& otherwise) {
  std::string list = get(name).value_or("");
  if (list.empty()) list = otherwise;
  const std::vector<std::string> items = split(list, separator);
  if (std::ranges::find(items, item) == items.end()) set(name, list.empty() ? item : list + separator + item);
}

/// As an implicit layer, which every loader looks for in the XDG folders. The variables for explicit layers either
/// are unknown to older loaders or replace the usual folders, and launchers set them anew for their children.
void Environment::offer_layer(const std::string& folder) {
  const std::string place = get("FRAMETAP_VULKAN_LAYER").value_or("");
  if (!place.empty() && place != "first") fail("FRAMETAP_VULKAN_LAYER is '{}'. Set it to first, or unset it.", place);
  // The loader takes the configuration folders before the data folders, which hold the system's layers.
  if (place.empty()) append("XDG_DATA_DIRS", ':', folder, "/usr/local/share:/usr/share");
  if (!place.empty()) append("XDG_CONFIG_DIRS", ':', folder, "/etc/xdg");
  if (get("VK_IMPLICIT_LAYER_PATH")) append("VK_IMPLICIT_LAYER_PATH", ':', folder + "/vulkan/implicit_layer.d");
  // For an app that disables other layers. Only the second is known to loaders before 1.3.262.
  append("VK_LOADER_LAYERS_ALLOW", ',', wire::vulkan_layer_name);
  if (get("VK_LOADER_LAYERS_DISABLE")) append("VK_LOADER_LAYERS_ENABLE", ',', wire::vulkan_layer_name);
}

void Environment::load_recorder(const std::string& recorder, const std::string& channel, wire::Libraries named) {
  const auto has = [&](char c) { return recorder.find(c) != std::string::npos; };
  if (has(':') || (has(' ') && has(';'))) {
    fail("the dynamic linker cannot preload {}, since its path has {}. Move frametap to another folder.", recorder,
         has(':') ? "a colon" : "both a space and a semicolon");
  }
  const std::filesystem::path folder = std::filesystem::path(recorder).parent_path();
  const auto file_of = [](wire::Library library) {
    return fmt::format("{}{}.so", wire::library_file_prefix, wire::library_names[static_cast<std::size_t>(library)]);
  };
  // LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not.
  if (has(' ')) prepend("LD_LIBRARY_PATH", folder);
  const std::filesystem::path in_preload = has(' ') ? "" : folder;
  // With spaces between them, the recorder can take all of these for one entry.
  std::string entries;
  for (std::size_t at = 0; at < std::size(wire::library_names); ++at) {
    if (const auto library = static_cast<wire::Library>(at); preloaded_among(named).has(library))
      entries += (in_preload / file_of(library)).string() + ' ';
  }
  prepend("LD_PRELOAD", entries + (in_preload / wire::recorder_file_name).string());
  if (named.has(wire::Library::openacc)) append("ACC_PROFLIB", ';', folder / file_of(wire::Library::openacc));
  // The driver takes one library there. Some sites set it to none.
  if (const std::string tool = get("CUDA_INJECTION64_PATH").value_or("");
      named.has(wire::Library::cuda) &&
      (tool.empty() || tool == "none" || tool.ends_with(file_of(wire::Library::cuda))))
    set("CUDA_INJECTION64_PATH", folder / file_of(wire::Library::cuda));
  // For an app that has default sanitizer options of its own, which replace the recorder's.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  offer_layer(folder);
  set(wire::channel_variable, channel);
}

std::optional<std::string> Environment::inject_into_nvtx(const std::string& recorder) {
  std::string tool = get("NVTX_INJECTION64_PATH").value_or("");
  if (!tool.empty() && !tool.ends_with(wire::recorder_file_name)) return tool;
  set("NVTX_INJECTION64_PATH", recorder);
  return std::nullopt;
}

std::map<std::string, std::string> Environment::graphics_variables() const {
  std::map<std::string, std::string> variables;
  for (const std::string& entry : entries_) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos && steers_graphics(std::string_view(entry).substr(0, equals))) {
      variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return variables;
}

wire::Libraries preloaded_among(wire::Libraries named) {
  // A Jetson's codecs are reached only through libv4l2. OpenACC's runtime loads its tools itself.
  if (named.has(wire::Library::nvvideo)) named.add(wire::Library::v4l2);
  return {named.bits & ~wire::Libraries().add(wire::Library::openacc).bits};
}

std::string find_recorder() {
  std::error_code error;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) fail("cannot find frametap's own files through /proc/self/exe: {}. Mount /proc.", error.message());
  const std::filesystem::path prefix = program.parent_path().parent_path();
  // A wheel has it here, since `pip install --target` drops a folder named lib.
  std::string recorder = prefix / "libexec/frametap" / wire::recorder_file_name;
  if (access(recorder.c_str(), F_OK) != 0) recorder = prefix / "lib/frametap" / wire::recorder_file_name;
  if (access(recorder.c_str(), R_OK) != 0) {
    fail("cannot read the recorder, {}: {}. Keep frametap's bin and lib folders side by side.", recorder,
         describe_errno(errno));
  }
  return recorder;
}

}  // namespace frametap::inline launch
