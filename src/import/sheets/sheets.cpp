#include "import/sheets/sheets.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "model/diagnostics.h"

namespace frametap::sheets {
namespace {

constexpr const SheetFormat* sheet_formats[] = {&tracy_zones,  &tracy_totals,     &tracy_messages, &presentmon,
                                                &mangohud_log, &mangohud_summary, &frame_table,    &zone_table};

const SheetFormat* format_of(const text::Header& header) {
  for (const SheetFormat* format : sheet_formats) {
    if (format->recognises(header)) return format;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<CaptureReader> open(const Descriptor& file, const std::string& path, const std::string& separator) {
  const auto is_known = [](const text::Header& header) { return format_of(header) != nullptr; };
  std::optional<text::Header> header = text::find_header(file, path, separator, is_known);
  if (!header) {
    if (const auto guess = separator.empty() ? std::nullopt : text::find_header(file, path, "", is_known)) {
      const auto spoken = [](const std::string& text) { return text == "\t" ? "tabs" : "'" + text + "'"; };
      fail("{}, line {}: the header is separated by {}, not by {}. Leave --sep out.", path, guess->line,
           spoken(guess->separator), spoken(separator));
    }
    return nullptr;
  }
  const SheetFormat* format = format_of(*header);
  text::CsvReader sheet(file, path, std::move(*header));
  return format->read(sheet);
}

bool is_near(double rounded, double exact) { return exact > 0 && std::abs(rounded - exact) <= exact / 200; }

Diagnostic cut_row(const text::CsvReader& sheet) {
  return {diagnostics::file_cut_short, 1,
          fmt::format("{} ends in the middle of a row, which is left out. More may be missing.", sheet.path())};
}

}  // namespace frametap::sheets
