// The source of uploaded bytes and of instructions.
#pragma once

#include "collect/source.h"
#include "collect/target.h"
#include "system/instruction_counter.h"

namespace frametap::inline collect {

class CountLog final : public Source {
 public:
  CountLog(Target& target, InstructionCounter instructions) : target_(target), instructions_(std::move(instructions)) {}

  void take(const Note& note) override;
  void poll(Nanoseconds now) override;

 private:
  Target& target_;
  InstructionCounter instructions_;
  Nanoseconds next_reading_{};
};

}  // namespace frametap::inline collect
