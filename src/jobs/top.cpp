#include "jobs/top.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "live/client.h"
#include "output/format.h"

namespace frametap::inline jobs {
namespace {

using nlohmann::json;

Cell decimal(const json& number, int places) {
  return number.is_null() ? Cell() : Decimal{number.get<double>(), places};
}

Table stream_table(const json& streams) {
  std::vector<Row> rows;
  for (const json& stream : streams) {
    const json& mean = stream.at("mean_ms");
    const double idle = stream.at("idle_ms");
    const bool has_stalled = idle > std::max(1000.0, mean.is_null() ? 0 : 3 * mean.get<double>());
    rows.push_back({stream.at("name").get<std::string>() +
                        (has_stalled ? fmt::format(", no frame for {:.0f} s", idle / 1000) : ""),
                    stream.at("pid").get<std::int64_t>(), stream.at("frames").get<std::int64_t>(),
                    mean.is_null() || has_stalled ? Cell() : Decimal{1000 / mean.get<double>(), 1}, decimal(mean, 2),
                    decimal(stream.at("longest_ms"), 2)});
  }
  return {{{"Stream", Quantity::text},
           {"Pid", Quantity::id},
           {"Frames", Quantity::count},
           {"FPS", Quantity::count},
           {"Avg (ms)", Quantity::count},
           {"Max (ms)", Quantity::count}},
          rows_from(std::move(rows))};
}

Table gpu_table(const json& gpus) {
  std::vector<Row> rows;
  for (const json& gpu : gpus) {
    for (const json& node : gpu.at("nodes")) {
      const std::size_t depth = node.at(2);
      const std::string number = depth == 0 && !gpu.at("frame").is_null() ? ' ' + gpu.at("frame").dump() : "";
      rows.push_back({decimal(node.at(1), 3), std::string(2 * depth, ' ') + node.at(0).get<std::string>() + number});
    }
  }
  return {{{"GPU (ms)", Quantity::count}, {"Name", Quantity::text}}, rows_from(std::move(rows))};
}

Table function_table(const json& functions) {
  std::vector<Row> rows;
  for (const json& each : functions)
    rows.push_back({Decimal{100 * each.at("cores").get<double>(), 1}, each.at("name").get<std::string>(),
                    each.at("module").get<std::string>()});
  return {{{"CPU (%)", Quantity::count}, {"Function", Quantity::text}, {"Module", Quantity::text}},
          rows_from(std::move(rows))};
}

Table memory_table(const json& levels) {
  std::vector<Row> rows;
  for (const json& level : levels) {
    if (level.at("is_detail").get<bool>()) continue;
    rows.push_back({level.at("category").get<std::string>(), Decimal{level.at("bytes").get<double>() / (1 << 20), 1},
                    level.at("source").get<std::string>()});
  }
  return {{{"Memory", Quantity::text}, {"MiB", Quantity::count}, {"Source", Quantity::text}},
          rows_from(std::move(rows))};
}

/// A device has one row, so that the sensors leave room on the screen.
Table sensor_table(const json& sensors) {
  std::map<std::string, std::vector<std::string>> by_device;
  for (const json& each : sensors) {
    const std::string name = each.at("sensor"), unit = each.at("unit");
    const double value = each.at("value");
    std::vector<std::string>& figures = by_device[each.at("device")];
    if (name.starts_with("Throttled")) {
      if (value > 0) figures.insert(figures.begin(), name);
    } else if (!name.ends_with(" limit")) {
      figures.push_back(fmt::format("{} {:.{}f} {}", name, value, unit == "W" ? 1 : 0, unit));
    }
  }
  std::vector<Row> rows;
  rows.reserve(by_device.size());
  for (const auto& [device, figures] : by_device) rows.push_back({device, join(figures, ", ")});
  return {{{"Device", Quantity::text}, {"Sensors", Quantity::text, Column::Overflow::wrapped}},
          rows_from(std::move(rows))};
}

std::string text_of(Table table, const char* if_empty) {
  if (!has_rows(table.next_row)) return fmt::format("\n {}\n", if_empty);
  char* text = nullptr;
  std::size_t length = 0;
  std::FILE* out = open_memstream(&text, &length);
  if (out == nullptr) throw std::bad_alloc();
  write_table(std::move(table), parse_format("column"), out);
  std::fclose(out);
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  return '\n' + std::string(text, length);
}

/// Nothing once the recording has ended.
std::optional<std::string> take_look(live::Client& client, pid_t pid) {
  json all;
  for (const char* question : {"streams", "functions", "memory", "sensors", "gpu"}) {
    const std::optional<std::string> answer = client.ask(json{{"ask", question}, {"pid", pid}}.dump());
    if (!answer) return std::nullopt;
    all.update(json::parse(*answer));
  }
  return fmt::format(" frametap {}, recording for {:.0f} s\n", client.collector(), all.at("now").get<double>() / 1e9) +
         text_of(stream_table(all.at("streams")), "No frames yet. An app that never presents needs --frame-marker.") +
         text_of(function_table(all.value("functions", json::array())), "No stack samples in the last two seconds.") +
         text_of(memory_table(all.at("memory")), "No memory figures yet. With --memory false, there are none.") +
         text_of(sensor_table(all.value("sensors", json::array())),
                 "No sensors yet. With --sensors false, there are none.") +
         text_of(gpu_table(all.at("gpus")), "No GPU times yet.");
}

/// It draws over the last look, and so leaves the terminal as it was if it is interrupted.
void draw(const std::string& text, const winsize& size) {
  std::vector<std::string> lines = split(text, '\n');
  lines.pop_back();
  if (const std::size_t room = std::max<std::size_t>(size.ws_row, 3) - 1; lines.size() > room) {
    lines[room - 1] = fmt::format(" ... and {} more lines", lines.size() - room + 1);
    lines.resize(room);
  }
  std::string screen = "\033[H";
  for (const std::string& line : lines) screen += fmt::format("{}\033[K\n", first_cells(line, size.ws_col - 1));
  std::fputs((screen + "\033[J").c_str(), stdout);
}

}  // namespace

void run_top(const TopOptions& options) {
  // The line before may have put the app in the background.
  live::Client client(options.pid, std::chrono::seconds(1));
  for (std::int64_t looks = 0; looks != options.iterations; ++looks) {
    if (looks > 0) std::this_thread::sleep_for(options.interval);
    const std::optional<std::string> text = take_look(client, options.pid.value_or(client.collector()));
    if (!text && looks == 0)
      fail("frametap ({}) has ended its recording, or was started by another user.", client.collector());
    if (!text) return say("the recording has ended.");
    winsize size{};
    if (options.iterations != 1 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1) {
      draw(*text, size);
    } else {
      std::fputs(((looks > 0 ? "\n" : "") + *text).c_str(), stdout);
    }
    if (std::fflush(stdout) != 0) return;
  }
}

}  // namespace frametap::inline jobs
