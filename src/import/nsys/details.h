// The columns of an export that few reports need. They are read from it when one does.
#pragma once

#include <memory>

#include "import/nsys/source.h"
#include "model/details.h"

namespace frametap::nsys {

/// For a source whose events have all been arranged.
std::unique_ptr<Details> details_of(std::unique_ptr<Source> source);

}  // namespace frametap::nsys
