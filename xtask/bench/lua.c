// Calls, arithmetic, tables, strings, coroutines, errors and the compiler.
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

static const char script[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "print(fib(24))\n"
    "local area = 0.0\n"
    "for i = 1, 100000 do area = area + math.sqrt(1 - (i / 100000) ^ 2) end\n"
    "print(string.format('%.6f', area / 25000))\n"
    "local numbers = {}\n"
    "for i = 1, 10000 do numbers[i] = i * 7919 % 10007 end\n"
    "table.sort(numbers, function(a, b) return a > b end)\n"
    "local text, counts = table.concat(numbers, ' '), {}\n"
    "for digits in text:gmatch('%d%d') do counts[digits] = (counts[digits] or 0) + 1 end\n"
    "print(#text, counts['42'], select(2, text:gsub('(%d)%1', '<%1>')))\n"
    "local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end\n"
    "local function walk(node) coroutine.yield(1) for _, child in ipairs(node) do walk(child) end end\n"
    "local nodes = 0\n"
    "for one in coroutine.wrap(function() walk(tree(13)) end) do nodes = nodes + one end\n"
    "local sum = 0\n"
    "for i = 1, 2000 do\n"
    "  local ok, value = pcall(load('local x = ' .. i .. ' if x % 5 == 0 then error({}) end return x << 1'))\n"
    "  if ok then sum = sum + value end\n"
    "end\n"
    "print(nodes, sum)\n";

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  if (luaL_dostring(state, script)) {
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
    return 1;
  }
  lua_close(state);
  return 0;
}
