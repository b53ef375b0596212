// What a report is, and the catalogue of them all.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analysis/analysis.h"
#include "base/table.h"
#include "reports/arguments.h"

namespace frametap::inline reports {

/// The function that makes a report's table, whether it takes arguments or not. The rows may refer to the analysis.
class TableMaker {
 public:
  constexpr TableMaker(Table (*plain)(const Analysis&)) : plain_(plain) {}
  constexpr TableMaker(Table (*as_asked)(const Analysis&, const ReportArguments&)) : as_asked_(as_asked) {}

  Table operator()(const Analysis& analysis, const ReportArguments& arguments = {}) const {
    return plain_ != nullptr ? plain_(analysis) : as_asked_(analysis, arguments);
  }

 private:
  Table (*plain_)(const Analysis&) = nullptr;
  Table (*as_asked_)(const Analysis&, const ReportArguments&) = nullptr;
};

struct Report {
  enum class Kind {
    facts,    ///< Printed by default, and always in full.
    summary,  ///< Printed by default if it has rows.
    on_request,
  };

  std::string_view name;
  std::string_view title;
  Kind kind;
  unsigned folds;  ///< From `needs`.
  TableMaker make;
  /// Why the table has no rows, and what to change.
  std::string (*why_empty)(const Analysis&);
  std::string_view help;
  std::string_view arguments;  ///< From `takes`.
  /// Where people get it without having asked, it has only so many rows. 0 for all.
  std::uint64_t rows_by_default = 0;
};

std::span<const Report* const> all_reports();

/// The table of calls that people come for: that of the API which the app draws with, unless only the other has rows.
/// With no graphics calls, it is that of the app's own annotations.
const Report& main_call_report(const Capture& capture);

/// Fails, with a suggestion, on a name that is not in the catalogue.
const Report& find_report(std::string_view name);

}  // namespace frametap::inline reports
