// Rows of events as the page's script reads them: columns of numbers of variable length, deflated, in base64.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "page/thinned_rows.h"

namespace frametap::inline page {

class PackedRows {
 public:
  /// A row is its count, and then these columns: the gaps from each end to the next start, the durations, the labels
  /// as `number_of` gives them, the counts of others, and the amounts. The last two have a number before them, which
  /// is 0 if they are all 0 and left out. An amount is 8 bytes of a double.
  void add(std::span<const ThinnedRows::Event> events, const std::function<std::uint32_t(std::uint32_t)>& number_of);
  /// Its length, and then its bytes.
  void add(const std::string& text);
  [[nodiscard]] std::string finish() const;

 private:
  void add_number(std::uint64_t number);

  std::string bytes_;
};

}  // namespace frametap::inline page
