cmake_minimum_required(VERSION 3.16)
project(hello C CXX ASM)
include(CheckCSourceCompiles)
include(CheckTypeSize)

check_type_size("long double" WIDEST)
check_c_source_compiles("int main(void) { return missing(); }" BROKEN)
if(NOT WIDEST EQUAL 16 OR BROKEN OR NOT "stdc++" IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
  message(FATAL_ERROR "a probe of the compiler has the wrong result")
endif()

add_library(sum SHARED sum.c seven.S)
add_executable(hello main.cpp)
target_link_libraries(hello sum)
