#include "jobs/query.h"

#include "base/error.h"
#include "export/tables/query.h"
#include "export/tables/schema.h"
#include "import/registry.h"
#include "jobs/fleet_database.h"

namespace frametap::inline jobs {

int run_query(const QueryOptions& options) {
  const std::string& path = options.input.path;
  std::optional<Fleet> fleet;
  if (!options.many.empty()) fleet.emplace(options.many, options.input);
  check_output(options.output, fleet ? fleet->paths() : std::vector{path}, true);
  const auto print = [&options](Query& query) {
    Table table = query.run();
    write_output(options.output, [&](std::FILE* out) { write_table(std::move(table), options.format, out); });
  };

  if (!fleet && sql::is_our_database(open_input(path).start)) {
    if (!options.input.is_whole_file())
      fail("{} is a database already, so filters do not apply to it. Put them in the query.", path);
    sql::Database database = sql::Database::read_only(path);
    Query query(database, options.text, options.parameters);
    return print(query), 0;
  }
  CaptureDatabase captures(fleet.has_value());
  Query query(captures.database, options.text, options.parameters);
  const TablesRead& tables = query.tables();
  fleet ? fill_with_fleet(captures, *fleet, &tables)
        : fill_with_one(captures, *open_chosen(options.input, tables.has_arguments()), options.input, &tables);
  const int status = fleet ? fleet->finish() : 0;
  print(query);
  return status;
}

}  // namespace frametap::inline jobs
