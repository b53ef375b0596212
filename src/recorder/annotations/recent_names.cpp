#include "recorder/annotations/recent_names.h"

#include "recorder/core/strings.h"

namespace frametap::recorder {

void RecentNames::keep(const char* text, std::uint64_t key, Token token) {
  Entry& entry = entry_for(text);
  constexpr std::size_t room = sizeof entry.bytes;
  // All of that room is read, so it must lie in the text's page.
  if (text == nullptr || reinterpret_cast<std::uintptr_t>(text) % 4096 > 4096 - room) return;
  std::size_t size = 1;
  while (size <= room && text[size - 1] != '\0') ++size;
  if (size > room) return;
  entry = {.text = text, .token = token};
  copy_bytes(entry.bytes, text, size);
  for (std::size_t i = 0; i < size; ++i) reinterpret_cast<unsigned char*>(entry.mask)[i] = 0xFF;
  // A signal handler must not find it half made.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  entry.key = key;
}

}  // namespace frametap::recorder
