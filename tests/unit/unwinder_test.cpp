#include "stacks/unwinder.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <execinfo.h>
#include <gtest/gtest.h>
#include <ucontext.h>

#include <csignal>

#include "stacks/address_space.h"

namespace frametap::stacks {
namespace {

std::string library_with(const void* function) {
  Dl_info info{};
  dladdr(function, &info);
  return info.dli_fname;
}

/// libdw gives a rule as an expression. An offset from the CFA is the CFA and then a sum, or the CFA alone for 0.
void expect_same_rule(Dwarf_Frame* theirs, const UnwindRule& ours) {
  Dwarf_Op *operations = nullptr, room[3];
  std::size_t count = 0;
  bool is_signal_frame = false;
  ASSERT_EQ(dwarf_frame_info(theirs, nullptr, nullptr, &is_signal_frame), ours.return_register);
  ASSERT_EQ(is_signal_frame, ours.is_signal_frame);
  ASSERT_EQ(dwarf_frame_cfa(theirs, &operations, &count), 0);
  ASSERT_EQ(count == 1 && operations[0].atom == DW_OP_bregx, ours.cfa_expression.empty());
  if (ours.cfa_expression.empty()) {
    ASSERT_EQ(std::pair(operations[0].number, operations[0].number2), std::pair(ours.cfa_register, ours.cfa_offset));
  }
  for (unsigned number = 0; number < wire::Registers::count; ++number) {
    ASSERT_EQ(dwarf_frame_register(theirs, static_cast<int>(number), room, &operations, &count), 0);
    const bool is_at_offset = count > 0 && count <= 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                              (count == 1 || operations[1].atom == DW_OP_plus_uconst);
    const auto saved = std::ranges::find(ours.saved, number, &UnwindRule::Saved::number);
    ASSERT_EQ(is_at_offset, saved != ours.saved.end() && saved->how == UnwindRule::Saved::How::at_offset) << number;
    if (is_at_offset) {
      ASSERT_EQ(count == 2 ? operations[1].number : 0, saved->value);
    }
  }
}

TEST(Unwinder, ReadsTheRulesThatLibdwReads) {
  for (const std::string& path :
       {library_with(reinterpret_cast<void*>(getcontext)), library_with(reinterpret_cast<void*>(std::terminate))}) {
    const std::optional<ElfFile> file = ElfFile::open(open_regular_file(path));
    const UnwindTable table(*file);
    Elf* elf = (elf_version(EV_CURRENT), elf_begin(file->descriptor().get(), ELF_C_READ_MMAP, nullptr));
    Dwarf_CFI* oracle = dwarf_getcfi_elf(elf);
    const Elf64_Shdr text = *file->section(".text");
    int compared = 0;
    for (std::uint64_t address = text.sh_addr; address < text.sh_addr + text.sh_size; address += 211) {
      const UnwindRule rule = table.rule_at(*file, address);
      Dwarf_Frame* theirs = nullptr;
      const bool is_known = dwarf_cfi_addrframe(oracle, address, &theirs) == 0;
      ASSERT_EQ(rule.state, is_known ? UnwindRule::State::known : UnwindRule::State::missing) << path << ' ' << address;
      if (is_known) ++compared, expect_same_rule(theirs, rule);
      std::free(theirs);
      ASSERT_FALSE(HasFatalFailure()) << path << ' ' << address;
    }
    EXPECT_GT(compared, 3000);
    dwarf_cfi_end(oracle), elf_end(elf);
  }
}

#if defined(__x86_64__)
struct Snapshot {
  wire::Registers registers;
  std::vector<std::uint8_t> stack;
  std::vector<void*> callers;
} snapshot;

/// The stack passes through qsort and a signal's frame.
[[gnu::no_sanitize_address]] void take_snapshot(int /*signal*/) {
  // ASan's qsort compares twice.
  snapshot.stack.clear();
  snapshot.callers.resize(200);
  snapshot.callers.resize(static_cast<std::size_t>(backtrace(snapshot.callers.data(), 200)));
  ucontext_t context;
  getcontext(&context);
  const greg_t* values = context.uc_mcontext.gregs;
  snapshot.registers.pc = values[REG_RIP];
  snapshot.registers.set(wire::Registers::frame_pointer, values[REG_RBP]);
  snapshot.registers.set(wire::Registers::stack_pointer, values[REG_RSP]);
  const auto* top =
      static_cast<const volatile std::uint8_t*>(*static_cast<void**>(dlsym(RTLD_DEFAULT, "__libc_stack_end")));
  for (const auto* byte = reinterpret_cast<const volatile std::uint8_t*>(values[REG_RSP]); byte < top; ++byte)
    snapshot.stack.push_back(std::uint8_t{*byte});
}

TEST(Unwinder, FindsTheCallersThatTheCompilersOwnUnwinderFinds) {
  const auto before = std::signal(SIGUSR2, take_snapshot);
  int numbers[] = {2, 1};
  std::qsort(numbers, 2, sizeof(int), [](const void*, const void*) { return std::raise(SIGUSR2); });
  std::signal(SIGUSR2, before);

  Modules modules;
  AddressSpace space(getpid(), modules, [] { return Nanoseconds{}; });
  std::vector<std::uint64_t> addresses;
  std::vector<Frame> frames;
  const auto find = [&](std::uint64_t address) { return addresses.push_back(address), space.find(address, {}); };
  unwind(snapshot.registers, snapshot.stack, find, frames, true);
  ASSERT_GT(frames.size(), 8U);
  EXPECT_NE(frames.back().place, nullptr);
  // A sanitizer adds a frame inside theirs, so they are held against each other from the outside in.
  for (std::size_t depth = 1; depth < addresses.size(); ++depth)
    EXPECT_LE(reinterpret_cast<std::uint64_t>(snapshot.callers[snapshot.callers.size() - depth]) -
                  addresses[addresses.size() - depth],
              1U);

  const std::size_t whole = frames.size();
  unwind(snapshot.registers, Bytes(snapshot.stack).first(snapshot.stack.size() / 2), find, frames, true);
  EXPECT_EQ(frames.back().place, nullptr);
  EXPECT_LT(frames.size(), whole);
}
#endif

}  // namespace
}  // namespace frametap::stacks
