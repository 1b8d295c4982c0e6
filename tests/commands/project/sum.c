#include "sum.h"

int seven(void);
int total;

int sum(int count) {
  while (count--) total += seven();
  return total;
}
