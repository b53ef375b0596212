// Takes a library with unwind tables, symbols and debug data. Its addresses are named, and stacks that are made of them
// are unwound. Its last bytes are also read as a symbol and as a table of Python's lines.
#include "fuzzing.h"
#include "stacks/python_stacks.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_names.h"
#include "symbols/symbol_tables.h"

using namespace frametap;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const Bytes input(bytes, size), tail = input.last(std::min<std::size_t>(size, 200));
  for (const char* start : {"_R", "_RNv", "_ZN"}) symbols::function_name(start + std::string(tail.begin(), tail.end()));
  for (const int version : {10, 11}) stacks::python_line(version, tail, 1, 50);

  const MemoryFile file(input);
  stacks::Module module({}, stacks::ElfFile::open(file.copy()));
  if (!module.file) return 0;
  constexpr std::uint64_t code = 0x1000, code_bytes = 0x300, bottom = 0x7000'0000;
  std::vector<std::uint64_t> stack(256);
  for (std::size_t at = 0; at < stack.size(); ++at)
    stack[at] = at % 2 == 0 ? bottom + 16 * at : code + at * 37 % code_bytes;
  std::vector<symbols::WantedAddress> wanted;
  std::vector<stacks::Frame> frames;
  for (std::uint64_t pc = code; pc < code + code_bytes; pc += 7) {
    wire::Registers registers{pc};
    for (unsigned number = 0; number < wire::Registers::count; ++number) registers.set(number, bottom);
    stacks::unwind(
        registers, {reinterpret_cast<const std::uint8_t*>(stack.data()), stack.size() * sizeof stack[0]},
        [&](std::uint64_t address) { return address - code < code_bytes ? &module.place_at(address) : nullptr; },
        frames);
    if (frames.empty()) std::abort();
    wanted.push_back({{}, pc, pc});
  }
  module.file->build_id().clear();
  symbols::name_from_symbols(*module.file, wanted);
  symbols::name_from_dwarf(*module.file, wanted);
  return 0;
}
