/* Waits for 50 ms at the end of a loop of tasks, and for as long in a `single` that hands a value on. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
  {
    const int waiter = omp_get_thread_num();
#pragma omp single
#pragma omp taskloop num_tasks(2)
    for (int task = 0; task < 2; ++task) usleep(omp_get_thread_num() == waiter ? 200000 : 250000);
    int value = 0;
#pragma omp single copyprivate(value)
    value = usleep(50000) + 3;
    sum += value;
  }
  printf("%d\n", sum);
}
