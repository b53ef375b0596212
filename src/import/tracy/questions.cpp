#include "import/tracy/questions.h"

#include <utility>

#include "import/tracy/terms.h"

namespace frametap::tracy {

void Questions::send(Question question, std::uint64_t key) {
  char packet[13] = {static_cast<char>(question)};
  std::memcpy(packet + 1, &key, sizeof key);
  unsent_.append(packet, sizeof packet);
}

void Questions::ask(Question question, std::uint64_t key, OnText then) {
  if (key == 0) return then("");
  Entry& entry = entries_[{question, key}];
  if (entry.text) return then(*entry.text);
  if (entry.waiting.empty()) send(question, key), ++waiting_;
  entry.waiting.push_back(std::move(then));
}

void Questions::ask_location(std::uint64_t address, OnLocation then) {
  send(Question::location, address);
  locations_.push_back(std::move(then));
}

void Questions::ping() {
  constexpr std::uint64_t no_thread = INT32_MAX;
  entries_[{Question::thread, no_thread}].text.reset();
  ask(Question::thread, no_thread, [](const std::string&) {});
}

void Questions::answer(Question question, std::uint64_t key, std::string text) {
  Entry& entry = entries_[{question, key}];
  const std::string& known = entry.text.emplace(std::move(text));
  if (!entry.waiting.empty()) --waiting_;
  for (const OnText& then : std::exchange(entry.waiting, {})) then(known);
}

void Questions::answer_location(const std::uint8_t* fields) {
  if (locations_.empty()) throw Damaged{};
  const OnLocation then = std::move(locations_.front());
  locations_.pop_front();
  const auto name = load<std::uint64_t>(fields);
  const auto file = load<std::uint64_t>(fields + 16);
  const auto line = load<std::uint32_t>(fields + 24);
  // Now, so that both are on their way together.
  ask(Question::string, file, [](const std::string&) {});
  ask(Question::string, name != 0 ? name : load<std::uint64_t>(fields + 8), [=, this](const std::string& text) {
    ask(Question::string, file, [=](const std::string& path) { then(text, path, line); });
  });
}

void Questions::give_up() {
  for (const OnLocation& then : std::exchange(locations_, {})) then(unknown_name, "", 0);
  while (waiting_ > 0) {
    for (const auto& [key, entry] : entries_) {
      if (!entry.waiting.empty()) answer(key.first, key.second, unknown_name);
    }
  }
}

}  // namespace frametap::tracy
