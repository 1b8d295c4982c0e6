CFLAGS = -O2 -g -MMD
CXXFLAGS = $(CFLAGS)

hello: main.o sum.o seven.o
	$(CXX) -o $@ $^

-include *.d
