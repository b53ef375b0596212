// shader_sum and pass_sum: the GPU time of each shader, and of each render target.
#include <algorithm>
#include <map>

#include "analysis/gpu/draw_sums.h"
#include "reports/frames/caveats.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

struct CompileTime {
  Nanoseconds time{};
  bool is_matched = false;
};

/// By shader. A slow draw is left out, since nothing tells whether the driver was compiling in it.
std::map<std::string, CompileTime> compile_times(const Analysis& analysis) {
  constexpr std::string_view prefix = "shader ";
  std::map<std::string, CompileTime> times;
  for_each_row<CallObject>(analysis.reader, [&](const CallObject& call) {
    if (call.kind != CallObject::Kind::shader || analysis.capture.names[call.span.name].traits.gpu_work ||
        !analysis.selection.keeps(call.span.thread) || !analysis.selection.keeps(call.span.start))
      return;
    const std::string& object = analysis.capture.names[call.object].text;
    CompileTime& sum = times[object.starts_with(prefix) ? object.substr(prefix.size()) : object];
    sum.time += call.span.duration;
    sum.is_matched = analysis.selection.keeps(call.object);
  });
  return times;
}

bool is_listed(const DrawSum& sum, const Analysis& analysis) {
  if (sum.name.empty()) return analysis.filter.match.empty() && sum.busy > Nanoseconds{};
  return sum.is_matched;
}

std::vector<std::string> draw_caveats(const Analysis& analysis, const DrawSums& sums) {
  // That driver's own caveat is about ranges and calls.
  constexpr char on_llvmpipe[] =
      "llvmpipe draws on the CPU, so GPU time is the time for which its threads were drawing. It leaves out vertex "
      "work, and includes a flush at each change of shader or target.";
  std::vector<std::string> caveats;
  for (const Api api : sums.apis) {
    for (const std::string& caveat : gpu_caveats(analysis, api))
      caveats.push_back(caveat.starts_with("llvmpipe") ? on_llvmpipe : caveat);
  }
  return caveats;
}

Table make_shader_sum(const Analysis& analysis) {
  const DrawSums sums = sum_draws(analysis.reader, analysis.selection);
  std::map<std::string, CompileTime> compiles;
  if (!sums.shaders.empty()) compiles = compile_times(analysis);
  std::vector<Row> rows;
  for (const DrawSum& sum : sums.shaders) {
    const auto compile = compiles.extract(sum.name);
    if (!is_listed(sum, analysis)) continue;
    rows.push_back({share_of(sum.busy, sums.total), to_cell(sum.busy), to_cell(sum.draws),
                    compile ? to_cell(compile.mapped().time) : Cell(), sum.name.empty() ? "(no shader)" : sum.name});
  }
  std::vector<std::pair<std::string, CompileTime>> unused(compiles.begin(), compiles.end());
  std::ranges::stable_sort(unused, std::greater(), [](const auto& entry) { return entry.second.time; });
  for (const auto& [name, compile] : unused) {
    if (compile.is_matched && analysis.filter.devices.empty())
      rows.push_back({share_of({}, sums.total), to_cell(Nanoseconds{}), std::int64_t{0}, to_cell(compile.time), name});
  }
  return {
      .columns = {{"GPU", Quantity::share},
                  {"GPU Time", Quantity::time},
                  {"Draws", Quantity::count},
                  {"Compile Time", Quantity::time},
                  {"Shader", Quantity::text}},
      .next_row = rows_from(std::move(rows)),
      .notes = {"Compile Time is n/a where nothing was compiled or linked in the selected time and threads."},
      .caveats = draw_caveats(analysis, sums),
  };
}

Table make_pass_sum(const Analysis& analysis) {
  const DrawSums sums = sum_draws(analysis.reader, analysis.selection);
  std::vector<Row> rows;
  for (const DrawSum& sum : sums.targets) {
    if (!is_listed(sum, analysis)) continue;
    rows.push_back({share_of(sum.busy, sums.total), to_cell(sum.busy), to_cell(sum.draws), if_known(sum.size),
                    if_known(sum.format), sum.name.empty() ? "(no target)" : sum.name});
  }
  return {
      .columns = {{"GPU", Quantity::share},
                  {"GPU Time", Quantity::time},
                  {"Draws", Quantity::count},
                  {"Size", Quantity::text},
                  {"Format", Quantity::text},
                  {"Target", Quantity::text}},
      .next_row = rows_from(std::move(rows)),
      .notes = {"Size and Format are n/a without a target, and for images that the app did not define with OpenGL or "
                "Vulkan, such as the default framebuffer."},
      .caveats = draw_caveats(analysis, sums),
  };
}

}  // namespace

extern const Report shader_sum{
    "shader_sum",
    "GPU Time by Shader",
    Report::Kind::summary,
    needs::gpu_durations,
    make_shader_sum,
    why_no_draws,
    "A row for each shader program or pipeline. It needs --gpu shaders, and the rows add up to the GPU time.\n"
    "Shader is the object's label, or else a hash of its code that is the same in every run.\n"
    "Draws includes dispatches. Compile Time is the CPU time of compiling and linking, without any in a first draw."};

extern const Report pass_sum{
    "pass_sum",
    "GPU Time by Render Target",
    Report::Kind::summary,
    needs::gpu_durations,
    make_pass_sum,
    why_no_draws,
    "A row for each render target. It needs --gpu shaders, and the rows add up to the GPU time.\n"
    "Target is the label of the framebuffer or of its first attachment, or else its number.\n"
    "Size is that of the first attachment, and Format lists all of them."};

}  // namespace frametap::inline reports
