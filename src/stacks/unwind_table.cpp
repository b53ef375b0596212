#include "stacks/unwind_table.h"

#include <dwarf.h>

#include <algorithm>

#include <array>
#include "stacks/byte_reader.h"
#include "wire/stacks.h"

namespace frametap::stacks {
namespace {

using How = UnwindRule::Saved::How;

std::uint64_t take_pointer(ByteReader& in, std::uint8_t encoding) {
  const std::uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? in.address() : 0;
  switch (encoding & 0x0F) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return base + in.fixed<std::uint64_t>();
    case DW_EH_PE_udata4:
      return base + in.fixed<std::uint32_t>();
    case DW_EH_PE_sdata4:
      return base + static_cast<std::uint64_t>(in.fixed<std::int32_t>());
    default:
      return in.fail(), 0;
  }
}

/// The bytes of a CIE or an FDE that follow its length.
std::vector<std::uint8_t> read_entry(const ElfFile& file, std::uint64_t address) {
  constexpr std::uint32_t usual = 256, longest = 1 << 20;
  std::vector<std::uint8_t> bytes = file.read_loaded(address, usual);
  const std::uint64_t size = std::uint64_t{ByteReader(bytes).fixed<std::uint32_t>()} + 4;
  if (size > bytes.size() && size <= longest) bytes = file.read_loaded(address, size);
  if (size > bytes.size()) return {};
  return {bytes.data() + 4, bytes.data() + size};
}

/// A CIE: what the functions that refer to it have in common.
struct Common {
  std::uint64_t code_factor = 0, data_factor = 0, return_register = 0;
  std::uint8_t pointer_encoding = DW_EH_PE_absptr;
  bool has_extra_data = false, is_signal_frame = false;

  /// Leaves `in` at the first instruction.
  explicit Common(ByteReader& in) {
    const auto id = in.fixed<std::uint32_t>();
    const std::uint8_t version = in.fixed();
    if (id != 0 || (version != 1 && version != 3)) in.fail();
    std::string letters;
    while (const std::uint8_t letter = in.fixed()) letters += static_cast<char>(letter);
    code_factor = in.unsigned_number(), data_factor = in.signed_number();
    return_register = version == 1 ? in.fixed() : in.unsigned_number();
    has_extra_data = letters.starts_with('z');
    ByteReader extra(has_extra_data ? in.take(in.unsigned_number()) : Bytes());
    for (const char letter : letters) {
      if (letter == 'R') pointer_encoding = extra.fixed();
      if (letter == 'P') take_pointer(extra, extra.fixed());
      if (letter == 'L') extra.fixed();
      if (letter == 'S') is_signal_frame = true;
    }
    if (extra.has_failed() || (!has_extra_data && !letters.empty())) in.fail();
  }
};

/// Runs call frame instructions up to an address.
class RuleBuilder {
 public:
  RuleBuilder(const Common& common, std::uint64_t start, std::uint64_t wanted)
      : common_(common), location_(start), wanted_(wanted) {}

  /// For the CIE's instructions, and then the FDE's.
  void run(ByteReader& in) {
    while (!in.rest().empty() && location_ <= wanted_) step(in);
    initial_ = rule.saved;
  }

  UnwindRule rule;

 private:
  void forget(std::uint64_t number) {
    std::erase_if(rule.saved, [number](const UnwindRule::Saved& each) { return each.number == number; });
  }

  void set(std::uint64_t number, How how, std::uint64_t value = 0, Bytes expression = {}) {
    forget(number);
    if (number < wire::Registers::count)
      rule.saved.push_back({static_cast<std::uint8_t>(number), how, value, {expression.begin(), expression.end()}});
  }

  void restore(std::uint64_t number) {
    forget(number);
    for (const UnwindRule::Saved& each : initial_) {
      if (each.number == number) rule.saved.push_back(each);
    }
  }

  void step(ByteReader& in) {
    const std::uint8_t code = in.fixed();
    const std::uint8_t operand = code & 0x3F;
    switch (code >= DW_CFA_advance_loc ? code - operand : code) {
      case DW_CFA_advance_loc:
        return advance(operand);
      case DW_CFA_advance_loc1:
        return advance(in.fixed());
      case DW_CFA_advance_loc2:
        return advance(in.fixed<std::uint16_t>());
      case DW_CFA_advance_loc4:
        return advance(in.fixed<std::uint32_t>());
      case DW_CFA_offset:
        return set(operand, How::at_offset, in.unsigned_number() * common_.data_factor);
      case DW_CFA_restore:
        return restore(operand);
      case DW_CFA_remember_state:
        return remembered_.size() < 64 ? remembered_.push_back(rule) : in.fail();
      case DW_CFA_restore_state:
        if (remembered_.empty()) return in.fail();
        rule = std::move(remembered_.back());
        return remembered_.pop_back();
      case DW_CFA_def_cfa_offset:
        rule.cfa_offset = in.unsigned_number();
        return;
      case DW_CFA_def_cfa_offset_sf:
        rule.cfa_offset = in.signed_number() * common_.data_factor;
        return;
      case DW_CFA_def_cfa_expression: {
        const Bytes expression = in.take(in.unsigned_number());
        return rule.cfa_expression.assign(expression.begin(), expression.end());
      }
      case DW_CFA_GNU_args_size:
        in.unsigned_number();
        return;
      case DW_CFA_nop:
      case DW_CFA_GNU_window_save:  // On Arm it says that return addresses are signed. All of them get stripped.
        return;
      default:
        return step_for_register(code, in.unsigned_number(), in);
    }
  }

  void step_for_register(std::uint8_t code, std::uint64_t number, ByteReader& in) {
    switch (code) {
      case DW_CFA_def_cfa:
      case DW_CFA_def_cfa_sf:
        rule.cfa_offset = code == DW_CFA_def_cfa ? in.unsigned_number() : in.signed_number() * common_.data_factor;
        [[fallthrough]];
      case DW_CFA_def_cfa_register:
        rule.cfa_register = number;
        return rule.cfa_expression.clear();
      case DW_CFA_offset_extended:
        return set(number, How::at_offset, in.unsigned_number() * common_.data_factor);
      case DW_CFA_offset_extended_sf:
        return set(number, How::at_offset, in.signed_number() * common_.data_factor);
      case DW_CFA_val_offset:
        return set(number, How::is_offset, in.unsigned_number() * common_.data_factor);
      case DW_CFA_val_offset_sf:
        return set(number, How::is_offset, in.signed_number() * common_.data_factor);
      case DW_CFA_register:
        return set(number, How::in_register, in.unsigned_number());
      case DW_CFA_expression:
        return set(number, How::at_expression, 0, in.take(in.unsigned_number()));
      case DW_CFA_val_expression:
        return set(number, How::is_expression, 0, in.take(in.unsigned_number()));
      case DW_CFA_undefined:
        return set(number, How::undefined);
      case DW_CFA_same_value:
        return forget(number);
      case DW_CFA_restore_extended:
        return restore(number);
      default:
        return in.fail();
    }
  }

  void advance(std::uint64_t steps) { location_ += steps * common_.code_factor; }

  const Common& common_;
  std::uint64_t location_;
  std::uint64_t wanted_;
  std::vector<UnwindRule::Saved> initial_;
  std::vector<UnwindRule> remembered_;
};

}  // namespace

UnwindTable::UnwindTable(const ElfFile& file) {
  const Elf64_Phdr* index = file.segment(PT_GNU_EH_FRAME);
  if (index == nullptr) return;
  base_ = index->p_vaddr;
  const std::vector<std::uint8_t> header = file.read_loaded(base_, 20);
  ByteReader in(header, base_);
  const auto [version, of_start, of_count, of_entries] = in.fixed<std::array<std::uint8_t, 4>>();
  take_pointer(in, of_start);
  const std::uint64_t count = take_pointer(in, of_count);
  // Every linker writes this one encoding.
  if (version == 1 && of_entries == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && !in.has_failed())
    entries_ = file.read<Entry>(index->p_offset + in.address() - base_, count);
}

UnwindRule UnwindTable::rule_at(const ElfFile& file, std::uint64_t address) const {
  const auto after =
      std::ranges::upper_bound(entries_, static_cast<std::int64_t>(address - base_), std::less(), &Entry::code);
  if (after == entries_.begin()) return {.function_start = address};
  const std::uint64_t place = base_ + static_cast<std::uint64_t>(after[-1].description);
  const std::vector<std::uint8_t> own_bytes = read_entry(file, place);
  ByteReader own(own_bytes, place + 4);
  const std::vector<std::uint8_t> common_bytes = read_entry(file, place + 4 - own.fixed<std::uint32_t>());
  ByteReader shared(common_bytes);
  const Common common(shared);
  const std::uint64_t start = take_pointer(own, common.pointer_encoding);
  const std::uint64_t length = take_pointer(own, common.pointer_encoding & 0x0F);
  if (common.has_extra_data) own.take(own.unsigned_number());

  RuleBuilder builder(common, start, address);
  builder.run(shared);
  builder.run(own);
  if (own.has_failed() || shared.has_failed() || start != base_ + static_cast<std::uint64_t>(after[-1].code))
    return {.state = UnwindRule::State::damaged, .function_start = address};
  if (address - start >= length) return {.function_start = address};
  UnwindRule& rule = builder.rule;
  rule.state = UnwindRule::State::known;
  rule.is_signal_frame = common.is_signal_frame;
  rule.return_register = common.return_register;
  rule.function_start = start;
  return std::move(rule);
}

}  // namespace frametap::stacks
