// Copies the stacks that an excerpt has samples of, with their addresses, modules and names, under new ids.
#pragma once

#include "store/writer.h"

namespace frametap::store {

class CodeExcerpt {
 public:
  CodeExcerpt(const CaptureReader& reader, Writer& writer);

  /// Returns its new id.
  StackId copy(StackId stack);
  void finish();

 private:
  AddressId copy(AddressId address);

  const CaptureReader& reader_;
  Writer& writer_;
  ById<StackId, StackNode> nodes_;
  ById<StackId, StackId> new_stacks_;
  ById<AddressId, CodeAddress> addresses_;
  ById<AddressId, AddressId> new_addresses_;
  std::map<ModuleId, ModuleId> new_modules_;
  std::uint32_t stack_count_ = 0, address_count_ = 0;
};

}  // namespace frametap::store
