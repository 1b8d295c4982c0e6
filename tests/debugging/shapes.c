// Each `GDB` line is a command, and each `SEE` line is text that the output must hold after the one before it.
// A level after either word keeps the line to that level.
struct point {
  int x;
  double y;
  unsigned low : 3, high : 5;
  enum { RED = -1, BLUE = 7 } colour;
  const char *name;
  short cells[2][2];
};

struct point origin = {1, 2.5, 3, 17, RED, "origin", {{1, 2}, {3, 4}}};
volatile long sink;

__attribute__((noinline)) void stop(void *address) { sink = (long)address; }

static inline __attribute__((always_inline)) long scale(long factor, struct point *point) {
  long product = factor * point->x;
  stop(point);
  return product + factor;
}

__attribute__((noinline)) long walk(int count) {
  static int calls = 40;
  struct point moved = origin;
  long total = 0;
  calls++;
  for (int step = 0; step < count; step++) {
    moved.x += step + 1;
    total += scale(step + 10, &moved);
  }
  int row[count];
  _Alignas(64) long aligned = 77;
  row[0] = 5, row[1] = 6, row[2] = calls;
  stop(row);
  stop(&aligned);
  return total + row[sink & 1];
}

int main(int argc, char **argv) { return walk(argc + 2) == 0; }

// GDB -O0: break shapes.c:29
// GDB -O0: continue
// SEE -O0: walk (count=3) at
// GDB -O0: next
// SEE -O0: total += scale(step + 10, &moved);
// GDB -O0: delete
// GDB: break stop
// GDB: continue
// GDB: continue
// GDB: backtrace
// SEE: #0  stop (address=0x
// SEE: in scale (factor=11, point=0x
// SEE: shapes.c:19
// SEE: #2  walk (count=
// SEE: shapes.c:30
// SEE: in main (argc=
// GDB: up
// GDB: print *point
// SEE: {x = 4, y = 2.5, low = 3, high = 17, colour = RED, name = 0x
// SEE: "origin", cells = {{1, 2}, {3, 4}}}
// GDB -O0: print product
// SEE -O0: = 44
// GDB: up
// GDB: printf "total %ld, x %d, calls %d, origin %d\n", total, moved.x, calls, origin.x
// SEE: total 30, x 4, calls 41, origin 1
// GDB -O0: continue
// GDB -O0: continue
// GDB -O0: up
// GDB -O0: output row
// SEE -O0: {5, 6, 41}
// GDB -O0: output aligned
// SEE -O0: 77
