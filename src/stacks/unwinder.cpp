#include "stacks/unwinder.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include "stacks/byte_reader.h"

namespace frametap::stacks {
namespace {

using wire::Registers;
using Value = std::optional<std::uint64_t>;

constexpr std::size_t most_frames = 512;

/// On Arm, the top bits of a return address may hold a signature.
std::uint64_t without_signature(std::uint64_t address) {
#if defined(__aarch64__)
  asm("mov x30, %0\n hint 7\n mov %0, x30" : "+r"(address) : : "x30");  // XPACLRI, or nothing on an older processor.
#endif
  return address;
}

Value apply_binary(std::uint8_t code, std::uint64_t a, std::uint64_t b) {
  switch (code) {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_shl:
      return a << b % 64;
    case DW_OP_ge:
      return static_cast<std::int64_t>(a) >= static_cast<std::int64_t>(b) ? 1 : 0;
    default:
      return std::nullopt;
  }
}

class Walk {
 public:
  enum class Step { made, reached_start, left_the_copy, failed };

  Walk(const Registers& first, Bytes stack)
      : registers(first), stack_(stack), bottom_(first.values[Registers::stack_pointer]), reached_(bottom_) {}

  Step follow(const UnwindRule& rule) {
    const auto has_no_caller = [&](const UnwindRule::Saved& saved) {
      return saved.number == rule.return_register && saved.how == UnwindRule::Saved::How::undefined;
    };
    if (std::ranges::any_of(rule.saved, has_no_caller)) return Step::reached_start;
    const Value cfa = cfa_of(rule);
    // Only a function that has called nothing may take no room, and only a signal may change stacks.
    if (!cfa || (*cfa < reached_ + (is_innermost_ ? 0 : 1) && !rule.is_signal_frame)) return Step::failed;
    // On Arm, a function that has called nothing may still have it in its register.
    bool has_return_address = is_innermost_ && Registers::count == 32;
    for (std::size_t at = 0; at < rule.saved.size(); ++at) {
      const UnwindRule::Saved& saved = rule.saved[at];
      has_return_address = has_return_address || saved.number == rule.return_register;
      restored_[at] = restore(saved, *cfa);
    }
    registers.set(Registers::stack_pointer, reached_ = *cfa);
    for (std::size_t at = 0; at < rule.saved.size(); ++at)
      restored_[at] ? registers.set(rule.saved[at].number, *restored_[at]) : registers.forget(rule.saved[at].number);
    if (!has_return_address || !registers.has(rule.return_register))
      return *cfa - bottom_ > stack_.size() ? Step::left_the_copy : Step::failed;
    is_innermost_ = rule.is_signal_frame;
    registers.pc = without_signature(registers.values[rule.return_register]);
    return registers.pc != 0 ? Step::made : Step::reached_start;
  }

  /// For code that has no unwind table, such as a JIT's.
  Step follow_frame_pointer() {
    const std::uint64_t record = registers.values[Registers::frame_pointer];
    const Value caller = word_at(record), pc = word_at(record + 8);
    if (!registers.has(Registers::frame_pointer) || record < reached_ || record % 8 != 0 || !caller || !pc)
      return Step::failed;
    registers = {without_signature(*pc)};
    registers.set(Registers::frame_pointer, *caller);
    reached_ = record + 8;
    is_innermost_ = false;
#if defined(__x86_64__)
    // On Arm the record may be anywhere in the frame.
    registers.set(Registers::stack_pointer, reached_ += 8);
#endif
    return Step::made;
  }

  /// The end of the frames so far.
  [[nodiscard]] std::uint64_t reached() const { return reached_; }

  Registers registers;

 private:
  [[nodiscard]] Value word_at(std::uint64_t address) const {
    std::uint64_t word = 0;
    if (stack_.size() < sizeof word || address - bottom_ > stack_.size() - sizeof word) return std::nullopt;
    std::memcpy(&word, &stack_[address - bottom_], sizeof word);
    return word;
  }

  [[nodiscard]] Value value_of(std::uint64_t number, std::uint64_t offset = 0) const {
    return registers.has(number) ? Value(registers.values[number] + offset) : std::nullopt;
  }

  [[nodiscard]] Value cfa_of(const UnwindRule& rule) const {
    if (!rule.cfa_expression.empty()) return evaluate(rule.cfa_expression, std::nullopt);
    if (rule.cfa_register != Registers::stack_pointer || registers.has(Registers::stack_pointer))
      return value_of(rule.cfa_register, rule.cfa_offset);
    // The frame pointer points at where its own old value is saved.
    for (const UnwindRule::Saved& saved : rule.saved) {
      if (saved.number == Registers::frame_pointer && saved.how == UnwindRule::Saved::How::at_offset)
        return value_of(Registers::frame_pointer, -saved.value);
    }
    return std::nullopt;
  }

  [[nodiscard]] Value restore(const UnwindRule::Saved& saved, std::uint64_t cfa) const {
    using enum UnwindRule::Saved::How;
    switch (saved.how) {
      case at_offset:
        // Compilers do not say when an epilogue has popped a register.
        return cfa + saved.value < bottom_ ? value_of(saved.number) : word_at(cfa + saved.value);
      case is_offset:
        return cfa + saved.value;
      case in_register:
        return value_of(saved.value);
      case at_expression:
        return word_at(evaluate(saved.expression, cfa).value_or(0));
      case is_expression:
        return evaluate(saved.expression, cfa);
      default:
        return std::nullopt;
    }
  }

  /// It knows the operations that compilers, linkers and glibc use in unwind tables.
  [[nodiscard]] Value evaluate(Bytes expression, Value first) const {
    std::vector<Value> values = {first};
    const auto pop = [&values] {
      const Value top = values.empty() ? std::nullopt : values.back();
      if (!values.empty()) values.pop_back();
      return top;
    };
    ByteReader in(expression);
    while (!in.rest().empty()) {
      const std::uint8_t code = in.fixed();
      if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
        values.emplace_back(code - DW_OP_lit0);
      } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
        const unsigned number = code - DW_OP_breg0;
        const std::uint64_t offset = in.signed_number();
        // On x86-64 that is the pc, which the rule of a PLT entry asks for.
        values.push_back(number == 16 && Registers::count == 17 ? registers.pc + offset : value_of(number, offset));
      } else if (code == DW_OP_const1s) {
        values.emplace_back(in.fixed<std::int8_t>());
      } else if (code == DW_OP_const4s) {
        values.emplace_back(in.fixed<std::int32_t>());
      } else if (code == DW_OP_drop) {
        pop();
      } else if (code == DW_OP_deref) {
        values.push_back(word_at(pop().value_or(0)));
      } else {
        const bool has_operand = code == DW_OP_plus_uconst;
        const Value second = has_operand ? in.unsigned_number() : pop();
        const Value other = pop();
        if (!other || !second) return std::nullopt;
        values.push_back(apply_binary(has_operand ? std::uint8_t{DW_OP_plus} : code, *other, *second));
        if (!values.back()) return std::nullopt;
      }
    }
    return in.has_failed() ? std::nullopt : pop();
  }

  Bytes stack_;
  std::array<Value, Registers::count> restored_;
  std::uint64_t bottom_;
  std::uint64_t reached_;
  bool is_innermost_ = true;
};

}  // namespace

void unwind(wire::Registers registers, Bytes stack, const PlaceFinder& find, std::vector<Frame>& frames,
            bool is_caller) {
  frames.clear();
  Walk walk(registers, stack);
  Walk::Step step = Walk::Step::made;
  // The frames beyond the first that has no table count only if the walk then ends well.
  std::size_t certain = SIZE_MAX;
  bool has_guessed = false;
  while (step == Walk::Step::made) {
    Place* place = find(walk.registers.pc - (is_caller ? 1 : 0));
    if (place == nullptr || frames.size() >= most_frames) {
      step = place != nullptr ? Walk::Step::left_the_copy : Walk::Step::failed;
      break;
    }
    const UnwindRule& rule = place->rule;
    // If such code keeps no frame pointer, the one that was followed is that of a caller further out.
    if (has_guessed && rule.state != UnwindRule::State::missing) frames.emplace_back();
    has_guessed = rule.state == UnwindRule::State::missing;
    if (has_guessed) certain = std::min(certain, frames.size() + 1);
    step = has_guessed                              ? walk.follow_frame_pointer()
           : rule.state == UnwindRule::State::known ? walk.follow(rule)
                                                    : Walk::Step::failed;
    frames.push_back({place, step == Walk::Step::failed ? 0 : walk.reached()});
    // A runtime such as Go's ends its chain of frame pointers with a null.
    if (has_guessed && step == Walk::Step::failed && frames.size() > certain &&
        walk.registers.values[Registers::frame_pointer] == 0)
      step = Walk::Step::left_the_copy;
    is_caller = !rule.is_signal_frame;
  }
  if (step == Walk::Step::failed && certain < frames.size()) frames.resize(certain);
  if (step != Walk::Step::reached_start) frames.emplace_back();
}

}  // namespace frametap::stacks
