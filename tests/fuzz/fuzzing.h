// What the fuzz targets share.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "base/error.h"
#include "base/file.h"
#include "export/timeline/trace.h"
#include "reports/report.h"

namespace frametap {

class MemoryFile {
 public:
  explicit MemoryFile(Bytes content = {}) : file_(memfd_create("input", MFD_CLOEXEC)) { write_all(file_, content); }

  [[nodiscard]] Descriptor copy() const { return Descriptor(dup(file_.get())); }
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

inline std::FILE* nowhere() {
  static std::FILE* const stream = std::fopen("/dev/null", "we");
  return stream;
}

/// A reader may refuse another tool's file, but not the working copy that it made of it.
inline void expect_about_the_input(const Error& error) {
  // The middle of a message may quote the input.
  const std::string_view text = error.what();
  if (text.starts_with("cannot read back") || text.ends_with("or it changed while it was read.")) std::abort();
}

inline void make_every_report_and_a_trace(const CaptureReader& reader) {
  const Analysis analysis(reader, {}, ~0U);
  for (const Report* report : all_reports()) {
    const Table table = report->make(analysis);
    for (Row row; table.next_row(row);) {
      if (row.size() != table.columns.size()) std::abort();
    }
  }
  write_trace(analysis, *perfetto_writer(nowhere()));
}

}  // namespace frametap
