// Fills, indexes, joins, groups and updates tables in memory.
#include <sqlite3.h>
#include <stdio.h>

static const char script[] =
    "CREATE TABLE shop(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);"
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, shop INTEGER, price REAL, note TEXT);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)"
    "  INSERT INTO shop SELECT i, printf('shop %04x', i * 7919 % 65521), i % 7 FROM n;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
    "  INSERT INTO sale SELECT i, i * i % 499 + 1, i * 37 % 1000 / 8.0, hex(i * 2654435761 % 1000003) FROM n;"
    "CREATE INDEX by_shop ON sale(shop, price);"
    "CREATE INDEX by_note ON sale(note);"
    "SELECT region, count(*), sum(price), max(name) FROM sale JOIN shop ON shop.id = sale.shop GROUP BY region;"
    "SELECT count(DISTINCT substr(note, 1, 6)) FROM sale WHERE note LIKE '%35%3_';"
    "SELECT sum(place * price) FROM (SELECT price, rank() OVER (PARTITION BY shop ORDER BY price) AS place FROM sale);"
    "UPDATE sale SET price = price * 2, note = lower(note) || '!' WHERE id % 3 = 0;"
    "DELETE FROM sale WHERE shop IN (SELECT id FROM shop WHERE region = 2);"
    "SELECT json_group_array(id) FROM (SELECT id FROM sale ORDER BY price DESC, note LIMIT 8);"
    "PRAGMA integrity_check;";

static int print_row(void *unused, int count, char **values, char **names) {
  for (int i = 0; i < count; i++) printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
  return 0;
}

int main(void) {
  sqlite3 *database;
  if (sqlite3_open(":memory:", &database) != SQLITE_OK || sqlite3_exec(database, script, print_row, 0, 0) != SQLITE_OK) {
    fprintf(stderr, "%s\n", sqlite3_errmsg(database));
    return 1;
  }
  return sqlite3_close(database);
}
