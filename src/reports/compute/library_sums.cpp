// The summaries of the libraries other than CUDA and the graphics APIs, and of what only Nsight Systems records.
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
constexpr Report library_summary(std::string_view name, std::string_view title, Table (*make)(const Analysis&),
                                 std::string_view help) {
  return {name,
          title,
          Report::Kind::summary,
          is_on_gpu(Wanted) ? needs::gpu_durations : needs::durations,
          make,
          why_none_of<Wanted>,
          help};
}

Table opencl_work_table(const Analysis& analysis) {
  const auto describe = [](NameId, const Name& name) { return Row{name.text}; };
  return stats_table(summed_by_name(analysis, {gpu_work_of(Api::opencl), {Api::opencl, Role::gpu_transfer}}, describe),
                     "Num Calls", {{"Name", Quantity::text}});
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

extern const Report syscall_sum =
    library_summary<calls_of(Api::syscall)>("syscall_sum", "Syscall Summary", function_table<calls_of(Api::syscall)>,
                                            "A row for each system call. It needs `profile -t +syscall`, as root.");

extern const Report opencl_api_sum = library_summary<calls_of(Api::opencl)>(
    "opencl_api_sum", "OpenCL API Summary", function_table<calls_of(Api::opencl)>,
    "A row for each OpenCL function. Times are those of the calling thread.");

extern const Report opencl_gpu_sum = library_summary<gpu_work_of(Api::opencl)>(
    "opencl_gpu_sum", "OpenCL GPU Work Summary", opencl_work_table,
    "A row for each kernel, and for each function that copies, fills or maps. Times are the device's.");

extern const Report v4l2_sum = library_summary<ranges_of(Api::v4l2)>(
    "v4l2_sum", "V4L2 Request Summary", function_table<ranges_of(Api::v4l2)>,
    "A row for each request to a camera or a video codec. counter_sum has the frames that a camera dropped.");

extern const Report mpi_event_sum =
    library_summary<calls_of(Api::mpi)>("mpi_event_sum", "MPI Event Summary", sourced_table<calls_of(Api::mpi)>,
                                        "A row for each MPI function. Source is its kind, as nsys names that.");

extern const Report openmp_sum = library_summary<ranges_of(Api::openmp)>(
    "openmp_sum", "OpenMP Summary", function_table<ranges_of(Api::openmp)>, "A row for each kind of OpenMP event.");

extern const Report openacc_sum =
    library_summary<ranges_of(Api::openacc)>("openacc_sum", "OpenACC Summary", function_table<ranges_of(Api::openacc)>,
                                             "A row for each kind of OpenACC event at each line of the source.");

extern const Report nvvideo_api_sum = library_summary<calls_of(Api::nvvideo)>(
    "nvvideo_api_sum", "NvVideo API Summary", sourced_table<calls_of(Api::nvvideo)>,
    "A row for each function of NVIDIA's video encoder, video decoder and JPEG library.");

extern const Report dx11_pix_sum =
    library_summary<ranges_of(Api::dx11)>("dx11_pix_sum", "DX11 PIX Range Summary", range_table<ranges_of(Api::dx11)>,
                                          "A row for each name of a PIX range in Direct3D 11, with the CPU's times.");

extern const Report dx12_pix_sum =
    library_summary<ranges_of(Api::dx12)>("dx12_pix_sum", "DX12 PIX Range Summary", range_table<ranges_of(Api::dx12)>,
                                          "A row for each name of a PIX range in Direct3D 12, with the CPU's times.");

extern const Report dx12_gpu_marker_sum = library_summary<gpu_ranges_of(Api::dx12)>(
    "dx12_gpu_marker_sum", "DX12 GPU Command List PIX Ranges Summary", range_table<gpu_ranges_of(Api::dx12)>,
    "A row for each name of a PIX range in a command list of Direct3D 12, with the GPU's times.");

extern const Report network_congestion{
    "network_congestion",       "Network Devices Congestion",
    Report::Kind::on_request,   needs::nothing,
    congestion_table,           [](const Analysis&) { return std::string(congestion_is_undocumented); },
    congestion_is_undocumented, takes::ticks};

}  // namespace frametap::inline reports
