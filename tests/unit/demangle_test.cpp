#include "symbols/demangle.h"

#include <gtest/gtest.h>

namespace frametap::symbols {
namespace {

TEST(Demangle, AFunctionHasTheNameThatItsSourceHas) {
  const std::pair<const char*, const char*> cases[] = {
      {"main", "main"},
      {"parse.part.0.cold", "parse"},
      {"memcpy@@GLIBC_2.14", "memcpy"},
      {"main.(*World).Step", "main.(*World).Step"},
      {"_ZN3nav4Mesh7rebuildEv", "nav::Mesh::rebuild"},
      {"_ZNK3nav4Mesh4sizeEi.isra.0", "nav::Mesh::size"},
      {"_ZN12_GLOBAL__N_14stepEd", "step"},
      {"_Z4sortIPiEvT_S1_", "sort"},
      {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
      {"_ZN4Vec3plERKS_", "Vec3::operator+"},
      {"_ZlsIiER3LogS1_T_", "operator<<"},
      {"_Znwm", "operator new"},
      {"_ZNK4FlagcvbEv", "Flag::operator bool"},
      {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()"},
      {"_ZN4Game4nameB5cxx11Ev", "Game::name"},
      {"_Znot_a_name", "_Znot_a_name"},
      {"_ZN4game7physics4step17h0123456789abcdefE", "game::physics::step"},
      {"_ZN47_$LT$game..World$u20$as$u20$core..ops..Drop$GT$4drop17h0123456789abcdefE",
       "<game::World as core::ops::Drop>::drop"},
      {"_RNvNtCs1234_4game7physics4step", "game::physics::step"},
      {"_RNvMCs1234_4gameNtB2_5World4step", "game::World::step"},
      {"_RINvCs1234_4game4sortRShEB2_", "game::sort"},
      {"_RNCNvCs1234_4game4main0B3_", "game::main::{{closure}}"},
      {"_RB_", "_RB_"},
  };
  for (const auto& [symbol, name] : cases) EXPECT_EQ(function_name(symbol), name) << symbol;
}

}  // namespace
}  // namespace frametap::symbols
