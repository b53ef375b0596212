// The colours of slices.
#pragma once

#include "export/timeline/trace_writer.h"

namespace frametap::inline page {

/// Stands for the steps of a critical path, which have no category in the model.
inline constexpr Category path_step{Api::frametap, Role::mark};

inline Category category_of(const Label& label) {
  return label.category == path_category ? path_step : category_named(label.category);
}

/// As the scripts call it.
inline const char* kind_of(Category category) {
  if (category == path_step) return "path";
  if (is_on_gpu(category) || category == category::other) return "gpu";
  return is_driver_call(category) ? "api" : is_call(category) ? "os" : "zone";
}

}  // namespace frametap::inline page
