#include "base/external_sorter.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace frametap {
namespace {

struct Numbered {
  int key;
  std::size_t place;

  bool operator==(const Numbered&) const = default;
};

RC_GTEST_PROP(ExternalSorter, SortsStablyWhateverFitsInMemory,
              (const std::vector<std::int8_t>& keys, std::uint8_t room)) {
  ExternalSorter<Numbered, ByMember<&Numbered::key>> sorter(room % 40 * sizeof(Numbered));
  std::vector<Numbered> expected;
  // Several times over, so that runs on disk are longer than what is read of them at once.
  for (std::size_t place = 0; place < 5 * keys.size(); ++place)
    sorter.add(expected.emplace_back(Numbered{keys[place % keys.size()] / 8, place}));
  std::ranges::stable_sort(expected, {}, &Numbered::key);
  std::vector<Numbered> given;
  while (const Numbered* next = sorter.next()) given.push_back(*next);
  RC_ASSERT(given == expected);
  RC_ASSERT(sorter.next() == nullptr);
}

}  // namespace
}  // namespace frametap
