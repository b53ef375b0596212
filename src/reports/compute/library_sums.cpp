// The summaries of what only Nsight Systems records, besides CUDA.
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

template <Category Wanted>
Table function_table(const Analysis& analysis) {
  const auto describe = [](NameId, const Name& name) { return Row{name.text}; };
  return stats_table(summed_by_name(analysis, {calls_of(Wanted.api), ranges_of(Wanted.api)}, describe),
                     Wanted.api == Api::openmp ? "Count" : "Num Calls", {{"Name", Quantity::text}});
}

template <Category Wanted>
Table range_table(const Analysis& analysis) {
  return category_table(analysis, Wanted, "Instances", "Range");
}

template <Category Wanted>
Table sourced_table(const Analysis& analysis) {
  constexpr bool is_mpi = Wanted == calls_of(Api::mpi);
  return stats_table(summed_by_name(analysis, {Wanted},
                                    [](NameId, const Name& name) {
                                      return Row{name.source, name.text};
                                    }),
                     is_mpi ? "Instances" : "Num Calls",
                     {{is_mpi ? "Source" : "Event Type", Quantity::text}, {"Name", Quantity::text}});
}

template <Category Wanted>
constexpr Report export_summary(std::string_view name, std::string_view title, Table (*make)(const Analysis&),
                                std::string_view help) {
  return {name,
          title,
          Report::Kind::summary,
          is_gpu_range(Wanted) ? needs::gpu_durations : needs::durations,
          make,
          why_not_in_export<Wanted>,
          help};
}

Table congestion_table(const Analysis& /*analysis*/) {
  using enum Quantity;
  return {
      {{"Start", time}, {"End", time}, {"Duration", time}, {"Send wait rate", value}, {"GUID", text}, {"Name", text}},
      rows_from({})};
}

constexpr char congestion_is_undocumented[] =
    "network_congestion has no rows for any file: the tables that nsys makes it from are not documented, and frametap "
    "does not guess. `nsys stats` prints it.";

}  // namespace

extern const Report syscall_sum = export_summary<calls_of(Api::syscall)>(
    "syscall_sum", "Syscall Summary", function_table<calls_of(Api::syscall)>, "A row for each system call.");

extern const Report mpi_event_sum =
    export_summary<calls_of(Api::mpi)>("mpi_event_sum", "MPI Event Summary", sourced_table<calls_of(Api::mpi)>,
                                       "A row for each MPI function. Source is the table of the export that has it.");

extern const Report openmp_sum = export_summary<ranges_of(Api::openmp)>(
    "openmp_sum", "OpenMP Summary", function_table<ranges_of(Api::openmp)>, "A row for each kind of OpenMP event.");

extern const Report openacc_sum =
    export_summary<ranges_of(Api::openacc)>("openacc_sum", "OpenACC Summary", function_table<ranges_of(Api::openacc)>,
                                            "A row for each kind of OpenACC event at each line of the source.");

extern const Report nvvideo_api_sum = export_summary<calls_of(Api::nvvideo)>(
    "nvvideo_api_sum", "NvVideo API Summary", sourced_table<calls_of(Api::nvvideo)>,
    "A row for each function of NVIDIA's video encoder, video decoder and JPEG library.");

extern const Report dx11_pix_sum =
    export_summary<ranges_of(Api::dx11)>("dx11_pix_sum", "DX11 PIX Range Summary", range_table<ranges_of(Api::dx11)>,
                                         "A row for each name of a PIX range in Direct3D 11, with the CPU's times.");

extern const Report dx12_pix_sum =
    export_summary<ranges_of(Api::dx12)>("dx12_pix_sum", "DX12 PIX Range Summary", range_table<ranges_of(Api::dx12)>,
                                         "A row for each name of a PIX range in Direct3D 12, with the CPU's times.");

extern const Report dx12_gpu_marker_sum = export_summary<gpu_ranges_of(Api::dx12)>(
    "dx12_gpu_marker_sum", "DX12 GPU Command List PIX Ranges Summary", range_table<gpu_ranges_of(Api::dx12)>,
    "A row for each name of a PIX range in a command list of Direct3D 12, with the GPU's times.");

extern const Report network_congestion{
    "network_congestion",       "Network Devices Congestion",
    Report::Kind::on_request,   needs::nothing,
    congestion_table,           [](const Analysis&) { return std::string(congestion_is_undocumented); },
    congestion_is_undocumented, takes::ticks};

}  // namespace frametap::inline reports
