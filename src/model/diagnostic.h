// Something that the user should know about a capture. model/diagnostics.h lists the types.
#pragma once

#include <cstdint>
#include <string>

namespace frametap::inline model {

struct DiagnosticType {
  enum class Kind {
    note,  ///< Worth knowing.
    gap,   ///< Part of the app could not be recorded, which may be why a report is empty.
    loss,  ///< Recorded events are missing or inexact.
  };

  const char* code;  ///< Programs go by it, so it never changes.
  const char* name;
  Kind kind;
  const char* message = "";  ///< For the collector, which fills in {subjects}, {count} and {max_threads}.
};

struct Diagnostic {
  using Kind = DiagnosticType::Kind;

  Diagnostic(const DiagnosticType& type, std::uint64_t times, std::string text)
      : code(type.code), name(type.name), kind(type.kind), count(times), message(std::move(text)) {}

  std::string code;
  std::string name;
  Kind kind;
  std::uint64_t count;
  std::string message;  ///< What happened, and what to do.
};

}  // namespace frametap::inline model
