#include "collect/sources/libraries/compute_names.h"

#include "model/cuda_names.h"
#include "symbols/demangle.h"

namespace frametap::inline collect {
namespace {

/// An app that compiles kernels as it goes may have any number of them.
constexpr std::size_t most_name_bytes = 16 << 20, bytes_for_an_entry = 100;
constexpr char other_kernels[] = "(other kernels)";

}  // namespace

void ComputeNames::define(std::uint64_t id, std::string text) {
  if (announced_bytes_ > most_name_bytes || announced_.contains(id)) return;
  announced_bytes_ += text.size() + bytes_for_an_entry;
  announced_[id].text = std::move(text);
}

std::string ComputeNames::text_of(std::uint64_t id) const {
  const auto found = announced_.find(id);
  return found != announced_.end() ? found->second.text : other_kernels;
}

NameId ComputeNames::named(const std::string& text, Category category) {
  const bool has_room = name_bytes_ < most_name_bytes || names_.contains({category, text});
  const auto [entry, is_new] = names_.try_emplace({category, has_room ? text : other_kernels});
  if (is_new)
    entry->second = builder_.define({entry->first.second, category}), name_bytes_ += text.size() + bytes_for_an_entry;
  return entry->second;
}

ComputeNames::Kernel ComputeNames::kernel(Api api, std::uint64_t id) {
  const auto found = announced_.find(id);
  if (found == announced_.end()) return {named(other_kernels, gpu_work_of(api))};
  auto& [text, kernel, its_api] = found->second;
  if (kernel.whole != no_name && its_api == api) return kernel;
  its_api = api;
  if (api != Api::cuda) return kernel = {named(text, gpu_work_of(api))};
  const std::string whole = symbols::demangled(text), plain = symbols::without_arguments(whole);
  return kernel = {named(whole, gpu_work_of(api)), named(plain.substr(plain.rfind(':') + 1), category::text),
                   named(text, category::text)};
}

NameId ComputeNames::cuda_transfer(const wire::ComputeWork& work) {
  const bool is_fill = work.kind == wire::ComputeWork::Kind::fill;
  const auto [entry, is_new] = transfers_.try_emplace(is_fill ? -1 : work.direction);
  if (is_new) entry->second = named(is_fill ? fill_name : copy_name(work.direction), category::cuda_memory);
  return entry->second;
}

NameId ComputeNames::memory_kind(std::uint8_t code) {
  const auto [entry, is_new] = memory_kinds_.try_emplace(code);
  if (is_new) entry->second = named(memory_kind_name(code), category::text);
  return entry->second;
}

}  // namespace frametap::inline collect
