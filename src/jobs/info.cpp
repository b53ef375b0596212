#include "jobs/info.h"

#include "base/error.h"
#include "base/text.h"
#include "jobs/abilities.h"
#include "memory/ledger.h"
#include "output/document.h"
#include "system/machine.h"
#include "system/process_memory.h"

namespace frametap::inline jobs {
namespace {

using Source = Sighting::Source;

Cell known(const std::string& text) { return text.empty() ? Cell() : text; }
Cell known(std::optional<std::int64_t> number) { return number ? *number : Cell(); }

Cell version_of(const Gpu& gpu, Source source) {
  const Sighting* seen = gpu.seen_by(source);
  return known(seen != nullptr ? seen->api_version.get() : "");
}

Row describe(const Gpu& gpu, std::int64_t index, const Survey& survey) {
  constexpr const char* types[] = {"", "discrete", "integrated", "software", "virtual"};
  constexpr const char* source_names[] = {"NVML", "Vulkan", "EGL", "sysfs"};
  std::vector<std::string> sources;
  for (const Sighting& seen : gpu.sightings) sources.emplace_back(source_names[static_cast<std::size_t>(seen.source)]);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  const Gpu::Memory memory = gpu.memory(survey.machine);
  const auto id = [&](std::uint32_t Sighting::*member) {
    return known(gpu.first(member) != 0 ? fmt::format("{:#06x}", gpu.first(member)) : "");
  };
  return {index,
          gpu.text(&Sighting::name),
          known(types[static_cast<std::size_t>(gpu.first(&Sighting::type))]),
          known(gpu.text(&Sighting::driver)),
          version_of(gpu, Source::vulkan),
          version_of(gpu, Source::egl),
          known(!memory.size       ? ""
                : memory.is_shared ? "shared"
                                   : "dedicated"),
          known(memory.size),
          known(memory.budget),
          known(memory.used),
          id(&Sighting::vendor_id),
          id(&Sighting::device_id),
          known(gpu.text(&Sighting::pci_address)),
          known(gpu.text(&Sighting::uuid)),
          join(sources, ", ")};
}

std::vector<Column> device_columns() {
  using enum Quantity;
  return {{"Index", id},       {"Name", text},      {"Type", text},      {"Driver", text},      {"Vulkan", text},
          {"OpenGL", text},    {"Memory", text},    {"Size (B)", count}, {"Budget (B)", count}, {"Used (B)", count},
          {"Vendor ID", text}, {"Device ID", text}, {"PCI", text},       {"UUID", text},        {"Sources", text}};
}

/// A row is too wide for a terminal.
Table on_its_side(const Row& device) {
  const std::vector<Column> columns = device_columns();
  std::vector<Row> rows;
  for (std::size_t i = 1; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    const auto* bytes = std::get_if<std::int64_t>(&device[i]);
    if (name.ends_with(" (B)")) {
      rows.push_back({name.substr(0, name.size() - 4),
                      bytes != nullptr ? group_digits(std::to_string(*bytes >> 20)) + " MiB" : "n/a"});
    } else if (device[i] != Cell()) {
      rows.push_back({name, device[i] == Cell("shared") ? "shared: these are the machine's figures" : device[i]});
    }
  }
  return {{{"Name", Quantity::text}, {"Value", Quantity::text}}, rows_from(std::move(rows))};
}

Table describe_process(pid_t pid, Nanoseconds timeout) {
  const std::optional<std::int64_t> resident = resident_bytes(pid);
  if (!resident) fail("there is no process {}.", pid);
  return {.columns = {{"Category", Quantity::text}, {"Current (B)", Quantity::count}, {"Source", Quantity::text}},
          .next_row = rows_from({{total_gpu_memory, known(gpu_bytes_of(pid, timeout)), memory_source::driver},
                                 {resident_memory, *resident, memory_source::exact}}),
          .notes = {"No driver tells of this process's GPU memory. `frametap profile` works it out from its calls."}};
}

}  // namespace

void run_info(const InfoOptions& options) {
  const Format format = parse_format(options.format);
  Document document(stdout, !options.process);
  if (options.process) {
    document.add("process", fmt::format("Memory of Process {}", *options.process),
                 describe_process(*options.process, options.timeout), format);
    return document.finish();
  }
  const Survey survey = survey_gpus(options.timeout);
  std::vector<Row> devices;
  for (const Gpu& gpu : survey.gpus) devices.push_back(describe(gpu, std::ssize(devices), survey));
  if (format.kind->name == "column") {
    for (std::size_t i = 0; i < devices.size(); ++i)
      document.add("devices", fmt::format("GPU {}", i), on_its_side(devices[i]), parse_format("column:nohdr"));
  } else {
    document.add("devices", "GPUs", {device_columns(), rows_from(std::move(devices))}, format);
  }
  document.add("abilities", "What Can Be Measured on " + describe_system(), describe_abilities(survey), format);
  document.finish();
}

}  // namespace frametap::inline jobs
