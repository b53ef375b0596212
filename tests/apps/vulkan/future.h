// A structure that is in no Vulkan header, which the test program passes and the scripted driver prints.
#pragma once

#include <cstdio>

struct Future {
  static constexpr int type = 1000999000;

  int its_type = type;
  const void* next = nullptr;
  char text[200] = "from the future";
  int last = 42;

  void show(const char* place) const { std::printf("%s: %s %d\n", place, text, last); }
};
