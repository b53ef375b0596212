#include "script.h"

#include <thread>
#include <utility>
#include <vector>

namespace {

thread_local std::vector<std::thread> threads;
thread_local long turn = 0;

void join_threads() {
  for (std::thread& thread : threads) thread.join();
  threads.clear();
}

Step parse_block(char**& word, const Steps& steps);

Step parse_step(char**& word, const Steps& steps) {
  const std::string name = *word++;
  if (name == "[") return parse_block(word, steps);
  if (name == "thread") return [body = parse_step(word, steps)] { threads.emplace_back(body); };
  if (name == "join") return join_threads;
  if (steps.plain.contains(name)) return steps.plain.at(name);
  const std::string argument = *word++;
  if (steps.with_text.contains(name)) return [step = steps.with_text.at(name), argument] { step(argument); };
  const long number = std::stol(argument);
  if (name == "at" || name == "every") {
    return [number, is_once = name == "at", body = parse_step(word, steps)] {
      if (is_once ? turn == number : turn % number == 0) body();
    };
  }
  if (name != "repeat") return [step = steps.with_number.at(name), number] { step(number); };
  return [number, body = parse_step(word, steps)] {
    const long outer = turn;
    for (turn = 1; turn <= number; ++turn) body();
    turn = outer;
  };
}

Step parse_block(char**& word, const Steps& steps) {
  std::vector<Step> block;
  while (*word != nullptr && std::string(*word) != "]") block.push_back(parse_step(word, steps));
  if (*word != nullptr) ++word;
  return [block] {
    for (const Step& step : block) step();
  };
}

}  // namespace

void act_out(char** words, const Steps& steps) {
  parse_block(words, steps)();
  join_threads();
}
