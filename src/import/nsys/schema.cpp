#include "import/nsys/schema.h"

#include <algorithm>
#include <bitset>

namespace frametap::nsys {

bool is_bookkeeping(std::optional<std::int64_t> event_class) {
  static const std::bitset<128> classes = [] {
    std::bitset<128> bits;
    // Each API's start marker, which its finish marker follows.
    for (const std::size_t start : {8, 10, 31, 43, 45, 55, 68, 72, 79, 84, 87, 90}) bits.set(start).set(start + 1);
    constexpr std::size_t cuda_backtrace = 67;
    return bits.set(cuda_backtrace);
  }();
  const auto bit = static_cast<std::size_t>(event_class.value_or(-1));
  return bit < classes.size() && classes[bit];
}

}  // namespace frametap::nsys
