#include "page/packed_rows.h"

#include <zlib.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <protozero/varint.hpp>

namespace frametap::inline page {

void PackedRows::add_number(std::uint64_t number) { protozero::write_varint(std::back_inserter(bytes_), number); }

void PackedRows::add(std::span<const ThinnedRows::Event> events,
                     const std::function<std::uint32_t(std::uint32_t)>& number_of) {
  add_number(events.size());
  Nanoseconds end{};
  for (const auto& event : events) {
    add_number(protozero::encode_zigzag64((event.start - end).count()));
    end = event.start + event.duration;
  }
  for (const auto& event : events) add_number(static_cast<std::uint64_t>(event.duration.count()));
  for (const auto& event : events) add_number(number_of(event.label));

  const bool has_others = std::ranges::any_of(events, [](const auto& event) { return event.others != 0; });
  add_number(has_others ? 1 : 0);
  for (const auto& event : events.first(has_others ? events.size() : 0)) add_number(event.others);
  const bool has_amounts = std::ranges::any_of(events, [](const auto& event) { return event.amount != 0; });
  add_number(has_amounts ? 1 : 0);
  for (const auto& event : events.first(has_amounts ? events.size() : 0))
    bytes_.append(reinterpret_cast<const char*>(&event.amount), sizeof event.amount);
}

void PackedRows::add(const std::string& text) { add_number(text.size()), bytes_ += text; }

std::string PackedRows::finish() const {
  uLongf size = compressBound(bytes_.size());
  std::vector<Bytef> packed(size);
  // Higher levels take several times as long on such numbers, and gain little.
  if (compress2(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes_.data()), bytes_.size(), 4) != Z_OK)
    throw std::bad_alloc();
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const Bytef*, 6, 8>>;
  return {Base64(packed.data()), Base64(packed.data() + size)};
}

}  // namespace frametap::inline page
