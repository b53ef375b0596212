// Thirty frames with zones and a counter, of which the twentieth is slow. The tests also compile it as C.
#include <frametap/frametap.h>
#include <stdio.h>
#include <time.h>

static void spin(long microseconds) {
  struct timespec start;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &start);
  do {
    clock_gettime(CLOCK_MONOTONIC, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < microseconds * 1000);
}

static int collide(int frame) {
  FRAMETAP_ZONE("collide");
  spin(frame == 20 ? 90000 : 1000);
  return frame;
}

static int step(int frame) {
  FRAMETAP_ZONE("physics");
  spin(2000);
  return collide(frame);
}

static void wrapped(const char* name) { FRAMETAP_ZONE(name); }

int main() {
  wrapped("one");
  wrapped("other");
  int sum = 0;
  for (int frame = 1; frame <= 30; ++frame) {
    char name[32];
    snprintf(name, sizeof name, "part %d", frame % 2);
    sum += step(frame);
    frametap_zone_begin(name);
    name[0] = '!';
    frametap_zone_end();
    frametap_counter("bodies", frame * 0.5);
    frametap_frame_mark();
    if (frame == 20) frametap_save();
  }
  printf("%d\n", sum);
  return 0;
}
