// Runs the function that a test program's first argument names.
#pragma once

#include <cstdio>
#include <map>
#include <string>

inline int run_scenario(int argc, char** argv, const std::map<std::string, void (*)()>& scenarios) {
  const auto chosen = scenarios.find(argc == 2 ? argv[1] : "");
  if (chosen == scenarios.end()) {
    std::fputs("unknown scenario\n", stderr);
    return 2;
  }
  chosen->second();
  return 0;
}
