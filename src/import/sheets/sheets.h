// The tables that other tools write: Tracy's csvexport, MangoHud and PresentMon.
#pragma once

#include <memory>

#include "import/text/csv_reader.h"
#include "model/spans.h"

namespace frametap::sheets {

struct SheetFormat {
  bool (*recognises)(const text::Header&);
  std::unique_ptr<CaptureReader> (*read)(text::CsvReader&);
};

extern const SheetFormat tracy_totals, tracy_zones, tracy_messages, mangohud_log, mangohud_summary, presentmon,
    frame_table, zone_table;

/// Null if the file has none of these headers.
std::unique_ptr<CaptureReader> open(const Descriptor& file, const std::string& path, const std::string& separator);

/// As near as a spreadsheet shows it.
bool is_near(double rounded, double exact);

/// For a row of which CsvReader::is_cut holds.
Diagnostic cut_row(const text::CsvReader& sheet);

}  // namespace frametap::sheets
