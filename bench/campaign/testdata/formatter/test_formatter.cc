// Debian's stb_sprintf under doctest. As in many real suites, most cases are short, and a few sweep a range against the C library.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <stb/stb_sprintf.h>

#include <cstdio>
#include <sstream>
#include <string>

template <typename... Values> static std::string format(const char *pattern, Values... values) {
    char text[256];
    int length = stbsp_snprintf(text, sizeof text, pattern, values...);
    return std::string(text, length < 0 || length > 255 ? 0 : length);
}

template <typename... Values> static std::string reference(const char *pattern, Values... values) {
    char text[256];
    std::snprintf(text, sizeof text, pattern, values...);
    return text;
}

TEST_CASE("text") {
    REQUIRE(format("plain text, long enough to be copied in words") == "plain text, long enough to be copied in words");
    REQUIRE(format("100%% %c", 'x') == "100% x");
    REQUIRE(format("[%8s|%-8s|%.3s]", "left", "right", "truncated") == "[    left|right   |tru]");
}

TEST_CASE("flags and widths") {
    for (const char *pattern : {"%d", "%+d", "% d", "%7d", "%-7d|", "%07d", "%.4d", "%+9.5i"})
        for (int value : {1, -1, 42, -4711, 2147483647})
            REQUIRE(format(pattern, value) == reference(pattern, value));
    REQUIRE(format("%*d|%.*d", 6, 12, 4, 7) == "    12|0007");
}

TEST_CASE("bases") {
    REQUIRE(format("%x %X %#x %o %#o", 0xbeef, 0xbeef, 255, 8, 8) == "beef BEEF 0xff 10 010");
    REQUIRE(format("%b %08x", 10, 0xabc) == "1010 00000abc");
    REQUIRE(format("%llu %llx", 12345678901234ull, 0x123456789abcull) == "12345678901234 123456789abc");
}

TEST_CASE("every fixed-point value of a range") {
    for (int i = -20000; i < 20000; i++) {
        double value = i * 1.25 + 0.0001;
        std::ostringstream expected;
        expected.precision(3);
        expected << std::fixed << value;
        REQUIRE(format("%.3f", value) == expected.str());
    }
}

TEST_CASE("exponents") {
    for (double value = 1.7e-20; value < 1e20; value *= 1.01)
        REQUIRE(format("%.5e", value) == reference("%.5e", value));
    REQUIRE(format("%g %g %G", 0.5, 1234567.0, 1e-7) == "0.5 1.23457e+06 1E-07");
}

TEST_CASE("integers of a range") {
    for (int value = -1000000; value < 1000000; value += 97)
        REQUIRE(format("%9d", value) == reference("%9d", value));
}

TEST_CASE("a short buffer") {
    char text[6];
    REQUIRE(stbsp_snprintf(text, sizeof text, "%s", "too long for it") == 15);
    REQUIRE(std::string(text) == "too l");
    REQUIRE(stbsp_snprintf(nullptr, 0, "%d", 1234) == 4);
}
