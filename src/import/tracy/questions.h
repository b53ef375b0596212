// A client sends names as addresses. This asks for each once, and holds what waits for the answer.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "import/tracy/protocol.h"

namespace frametap::tracy {

class Questions {
 public:
  using OnText = std::function<void(const std::string&)>;
  using OnLocation = std::function<void(const std::string& name, const std::string& file, std::uint32_t line)>;

  /// `then` runs at once if the answer is known. A client reads whatever address it is asked for, so it must be its
  /// own.
  void ask(Question question, std::uint64_t key, OnText then);
  void ask_location(std::uint64_t address, OnLocation then);
  void send(Question question, std::uint64_t key);
  /// Asks something harmless, for the sake of an answer.
  void ping();

  void answer(Question question, std::uint64_t key, std::string text);
  /// Such an answer does not say what it is for: they come in order. Throws Damaged.
  void answer_location(const std::uint8_t* fields);
  /// Answers all that are left with a stand-in.
  void give_up();

  [[nodiscard]] bool are_all_answered() const { return waiting_ == 0 && locations_.empty(); }
  /// The bytes for the client. The caller removes what it has sent.
  std::string& unsent() { return unsent_; }

 private:
  struct Entry {
    std::optional<std::string> text;
    std::vector<OnText> waiting;
  };

  std::map<std::pair<Question, std::uint64_t>, Entry> entries_;
  std::size_t waiting_ = 0;
  std::deque<OnLocation> locations_;
  std::string unsent_;
};

}  // namespace frametap::tracy
