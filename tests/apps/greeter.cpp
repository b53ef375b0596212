// Built statically, so that nothing can be preloaded into it.
#include <cstdio>

int main() {
  std::puts("hello");
  return 7;
}
