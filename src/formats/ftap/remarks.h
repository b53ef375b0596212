// Remark blocks: the app's messages, and the texts of its zones.
#pragma once

#include <vector>

#include "formats/ftap/layout.h"
#include "model/capture.h"
#include "model/measures.h"

namespace frametap::ftap {

/// A block is due once it holds this much.
inline constexpr std::size_t remark_bytes_a_block = 1 << 20;

void append_remark(const Remark& remark, std::vector<std::uint8_t>& rows);
/// Appends the payload for those rows.
void pack_remarks(Bytes rows, std::vector<std::uint8_t>& out);
/// Throws Malformed.
void unpack_remarks(Bytes payload, const Capture& capture, std::vector<Remark>& remarks);

}  // namespace frametap::ftap
