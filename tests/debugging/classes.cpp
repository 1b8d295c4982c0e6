// See shapes.c for the comments that drive the debugger.
namespace zoo {
enum class Size : unsigned char { small, large = 200 };

struct Animal {
  static const int eyes = 2;
  static int count;
  Size size = Size::large;
  virtual int legs() const { return 0; }
};
int Animal::count = 9;

template <class Mark, int... counts> struct Dog : virtual Animal {
  Mark mark = 'x';
  int legs() const override;
};
}  // namespace zoo

volatile int sink;
__attribute__((noinline)) void stop(int value) { sink = value; }

template <class Mark, int... counts> __attribute__((noinline)) int zoo::Dog<Mark, counts...>::legs() const {
  stop(mark);
  return (counts + ...) + mark;
}

using namespace zoo;

int main() {
  Dog<char, 1, 3> dog;
  Animal *volatile animal = &dog;
  return animal->legs() == 0;
}

// GDB: break stop
// GDB: continue
// SEE: stop (value=120)
// GDB: up
// SEE: in zoo::Dog<char, 1, 3>::legs (this=0x
// GDB: output *this
// SEE: static eyes = 2, static count = 9, size = zoo::Size::large
// SEE: mark = 120 'x'
// GDB: frame function main
// GDB: output Animal::count
// SEE: 9
// GDB: ptype dog
// SEE: public virtual zoo::Animal
// SEE: virtual int legs(void) const;
