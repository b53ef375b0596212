// OpenACC's constructs, a known number of times.
#include <stdio.h>

int main(void) {
  static float values[1000];
  for (int round = 0; round < 4; ++round) {
#pragma acc parallel loop copy(values)
    for (int at = 0; at < 1000; ++at) values[at] += (float)at;
  }
#pragma acc enter data copyin(values)
#pragma acc exit data copyout(values)
  printf("%g\n", values[999]);
}
