#include <cstdio>

#include "sum.h"

int main() {
  try {
    throw sum(FACTOR);
  } catch (int thrown) {
    std::printf("caught %d\n", thrown);
  }
}
