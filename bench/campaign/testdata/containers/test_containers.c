/* Debian's stb_ds, with a program for each test: TEST is its number. Every program links the whole library. */
#include <stb/stb_ds.h>

#include "check.h"

static struct pair { int key, value; } *map;
static struct named { char *key; int value; } *names;
static int *array;

static char *name_of(int number)
{
    static char text[32];
    snprintf(text, sizeof text, "name %d", number);
    return text;
}

static void fill_map(int count)
{
    for (int i = 0; i < count; i++)
        hmput(map, i * 7, i);
}

static void fill_names(int count)
{
    for (int i = 0; i < count; i++)
        shput(names, name_of(i), i);
}

static void test_array_grows(void)
{
    for (int i = 0; i < 1000; i++)
        arrput(array, i * i);
    TEST_ASSERT_EQUAL(1000, arrlen(array));
    TEST_ASSERT_EQUAL(998001, arrlast(array));
    arrfree(array);
}

static void test_array_inserts_and_deletes(void)
{
    for (int i = 0; i < 50; i++)
        arrins(array, i / 2, i);
    arrdeln(array, 10, 20);
    TEST_ASSERT_EQUAL(30, arrlen(array));
    TEST_ASSERT_EQUAL(38, array[10]);
}

static void test_array_reserves(void)
{
    arrsetcap(array, 100);
    TEST_ASSERT_EQUAL(100, arrcap(array));
    arrsetlen(array, 101);
    TEST_ASSERT_EQUAL(200, arrcap(array));
}

static void test_map_finds(void)
{
    fill_map(300);
    for (int i = 0; i < 300; i++)
        TEST_ASSERT_EQUAL(i, hmget(map, i * 7));
    TEST_ASSERT_EQUAL(-1, hmgeti(map, 3));
    hmfree(map);
}

static void test_map_replaces(void)
{
    fill_map(40);
    hmput(map, 14, -5);
    TEST_ASSERT_EQUAL(40, hmlen(map));
    TEST_ASSERT_EQUAL(-5, hmget(map, 14));
}

static void test_map_deletes(void)
{
    fill_map(300);
    for (int i = 0; i < 290; i++)
        TEST_ASSERT_EQUAL(1, hmdel(map, i * 7));
    TEST_ASSERT_EQUAL(0, hmdel(map, 7));
    TEST_ASSERT_EQUAL(295, hmget(map, 295 * 7));
}

static void test_map_has_a_default(void)
{
    hmdefault(map, 99);
    fill_map(5);
    TEST_ASSERT_EQUAL(99, hmget(map, 1));
}

static void test_map_takes_wide_keys(void)
{
    struct wide { struct triple { int x, y, z; } key; int value; } *wide = NULL;
    for (int i = 0; i < 100; i++)
        hmput(wide, ((struct triple){i, i / 2, 7}), i);
    TEST_ASSERT_EQUAL(61, hmget(wide, ((struct triple){61, 30, 7})));
}

static void test_names_are_copied(void)
{
    sh_new_strdup(names);
    fill_names(100);
    TEST_ASSERT_EQUAL(77, shget(names, "name 77"));
    shfree(names);
}

static void test_names_in_an_arena(void)
{
    sh_new_arena(names);
    fill_names(200);
    for (int i = 0; i < 200; i += 9)
        TEST_ASSERT_EQUAL(i, shget(names, name_of(i)));
    shfree(names);
}

static void test_names_are_deleted(void)
{
    sh_new_strdup(names);
    fill_names(60);
    for (int i = 0; i < 60; i += 2)
        TEST_ASSERT_EQUAL(1, shdel(names, name_of(i)));
    TEST_ASSERT_EQUAL(30, shlen(names));
    TEST_ASSERT_EQUAL(-1, shgeti(names, "name 8"));
}

static void test_hashes_differ(void)
{
    TEST_ASSERT_EQUAL(1, stbds_hash_string("left", 1) != stbds_hash_string("right", 1));
    TEST_ASSERT_EQUAL(1, stbds_hash_bytes("eleven byte", 11, 1) != stbds_hash_bytes("eleven bytf", 11, 1));
}

int main(void)
{
    static void (*const tests[])(void) = {
        test_array_grows, test_array_inserts_and_deletes, test_array_reserves, test_map_finds,
        test_map_replaces, test_map_deletes, test_map_has_a_default, test_map_takes_wide_keys,
        test_names_are_copied, test_names_in_an_arena, test_names_are_deleted, test_hashes_differ,
    };
    void (*test)(void) = tests[TEST];
    RUN_TEST(test);
    return check_end();
}
