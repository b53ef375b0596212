// Message blocks: the app's messages, and the texts of its zones.
#pragma once

#include <vector>

#include "model/capture.h"
#include "model/measures.h"
#include "store/catalog.h"
#include "store/layout.h"

namespace frametap::store {

void pack_messages(const std::vector<Message>& messages, std::vector<std::uint8_t>& out);
/// Throws Malformed.
void unpack_messages(Bytes payload, const IdCounts& counts, std::vector<Message>& messages);

}  // namespace frametap::store
