// What each finding is called, and what the user is told of it.
#pragma once

#include "collect/findings.h"

namespace frametap::inline collect {

struct Wording {
  const char* name;
  Diagnostic::Kind kind;
  const char* message;  ///< May use {subjects}, {count} and {max_threads}.
};

Wording wording_of(Finding finding);

}  // namespace frametap::inline collect
