// The summaries of what only Nsight Systems records, besides CUDA.
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

template <Category Wanted>
Table function_table(const Analysis& analysis) {
  return category_table(analysis, Wanted, Wanted == Category::openmp ? "Count" : "Num Calls", "Name");
}

template <Category Wanted>
Table range_table(const Analysis& analysis) {
  return category_table(analysis, Wanted, "Instances", "Range");
}

template <Category Wanted>
Table sourced_table(const Analysis& analysis) {
  constexpr bool is_mpi = Wanted == Category::mpi;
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

extern const Report syscall_sum = export_summary<Category::syscall>(
    "syscall_sum", "Syscall Summary", function_table<Category::syscall>, "A row for each system call.");

extern const Report mpi_event_sum =
    export_summary<Category::mpi>("mpi_event_sum", "MPI Event Summary", sourced_table<Category::mpi>,
                                  "A row for each MPI function. Source is the table of the export that has it.");

extern const Report openmp_sum = export_summary<Category::openmp>(
    "openmp_sum", "OpenMP Summary", function_table<Category::openmp>, "A row for each kind of OpenMP event.");

extern const Report openacc_sum =
    export_summary<Category::openacc>("openacc_sum", "OpenACC Summary", function_table<Category::openacc>,
                                      "A row for each kind of OpenACC event at each line of the source.");

extern const Report nvvideo_api_sum = export_summary<Category::nvvideo>(
    "nvvideo_api_sum", "NvVideo API Summary", sourced_table<Category::nvvideo>,
    "A row for each function of NVIDIA's video encoder, video decoder and JPEG library.");

extern const Report dx11_pix_sum =
    export_summary<Category::dx11_range>("dx11_pix_sum", "DX11 PIX Range Summary", range_table<Category::dx11_range>,
                                         "A row for each name of a PIX range in Direct3D 11, with the CPU's times.");

extern const Report dx12_pix_sum =
    export_summary<Category::dx12_range>("dx12_pix_sum", "DX12 PIX Range Summary", range_table<Category::dx12_range>,
                                         "A row for each name of a PIX range in Direct3D 12, with the CPU's times.");

extern const Report dx12_gpu_marker_sum = export_summary<Category::dx12_gpu_range>(
    "dx12_gpu_marker_sum", "DX12 GPU Command List PIX Ranges Summary", range_table<Category::dx12_gpu_range>,
    "A row for each name of a PIX range in a command list of Direct3D 12, with the GPU's times.");

extern const Report network_congestion{
    "network_congestion",       "Network Devices Congestion",
    Report::Kind::on_request,   needs::nothing,
    congestion_table,           [](const Analysis&) { return std::string(congestion_is_undocumented); },
    congestion_is_undocumented, takes::ticks};

}  // namespace frametap::inline reports
