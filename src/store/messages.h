// Message blocks: the app's messages, and the texts of its zones.
#pragma once

#include <vector>

#include "model/capture.h"
#include "model/measures.h"
#include "store/layout.h"

namespace frametap::store {

/// A block is due once it holds this much.
inline constexpr std::size_t message_bytes_a_block = 1 << 20;

void append_message(const Message& message, std::vector<std::uint8_t>& rows);
/// Appends the payload for those rows.
void pack_messages(Bytes rows, std::vector<std::uint8_t>& out);
/// Throws Malformed.
void unpack_messages(Bytes payload, const Capture& capture, std::vector<Message>& messages);

}  // namespace frametap::store
