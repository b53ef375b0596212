#include "jobs/query.h"

#include "base/error.h"
#include "export/tables/query.h"
#include "export/tables/schema.h"
#include "import/registry.h"

namespace frametap::inline jobs {

void run_query(const QueryOptions& options) {
  const std::string& path = options.input.path;
  check_output(options.output, {path}, true);
  const bool is_export = sql::is_our_database(open_input(path).start);
  if (is_export && !options.input.is_whole_file())
    fail("{} is a database already, so filters do not apply to it. Put them in the query.", path);
  sql::Database database = is_export ? sql::Database::read_only(path) : empty_database();
  Query query(database, options.text);
  if (!is_export)
    fill_database(database, *open_chosen(options.input, has_arguments(query.tables())), options.input.filter,
                  &query.tables());
  Table table = query.run();
  write_output(options.output, [&](std::FILE* out) { write_table(std::move(table), options.format, out); });
}

}  // namespace frametap::inline jobs
