// Stands in for libFuzzer: gives a target so many damaged copies of some files, the same ones each time.
//
//   fuzz_NAME -runs=COUNT FILE...
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size);

int main(int argc, char** argv) {
  std::vector<std::vector<std::uint8_t>> seeds;
  for (int i = 2; i < argc; ++i) {
    std::ifstream file(argv[i], std::ios::binary);
    seeds.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  const unsigned long runs = std::stoul(std::string(argv[1]).substr(sizeof "-runs"));
  std::mt19937_64 random(1);
  for (unsigned long run = 0; run < runs; ++run) {
    std::vector<std::uint8_t> bytes = seeds[run % seeds.size()];
    for (auto changes = random() % 4 + 1; changes > 0; --changes) {
      // Most of the structure is near the start.
      const std::size_t at = random() % std::max<std::size_t>(bytes.size() >> random() % 6, 1);
      const auto value = static_cast<std::uint8_t>(random() % 2 == 0 ? random() : 0xFF);
      std::fill_n(bytes.begin() + static_cast<std::ptrdiff_t>(at),
                  std::min<std::size_t>(1 << random() % 4, bytes.size() - at), value);
    }
    LLVMFuzzerTestOneInput(bytes.data(), random() % 8 == 0 ? random() % bytes.size() : bytes.size());
  }
  std::cout << "Done " << runs << " runs\n";
}
