// Acts out a script that is given as arguments, for example
//
//   repeat 10 [ draw 500 sleep 1000 swap 1 ] exit 3
#pragma once

#include <functional>
#include <map>
#include <string>

using Step = std::function<void()>;

struct Steps {
  std::map<std::string, Step> plain;
  std::map<std::string, std::function<void(long)>> with_number;
  std::map<std::string, std::function<void(const std::string&)>> with_text;
};

/// Besides `steps`, a script has these:
///
///   [ STEP... ]     repeat N STEP     thread STEP     join
///   at N STEP       only in the Nth round of the innermost repeat, counting from 1
///   every N STEP    in each Nth round
void act_out(char** words, const Steps& steps);
