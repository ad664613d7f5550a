package prove_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes C functions of two bytes, so that all their inputs can be tried. Half of them also use
// memory, which the driver fills from those bytes.
type generator struct {
	*rand.Rand
	text      strings.Builder
	variables []string
	stateful  bool
	loops     int
}

const prelude = `#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
struct item { int32_t x; int16_t y; uint8_t z, on; uint8_t bytes[4]; };
struct item first, second;
int32_t total;
uint32_t trace;
static const uint8_t table[8] = {3, 3, 7, 0, 200, 7, 1, 1};
__attribute__((noinline)) void note(int32_t x) { trace = trace * 31 + x + total; total ^= 1; }
__attribute__((noinline)) int32_t clamp(int32_t x) { return x > 100 ? 100 : x < 0 ? 0 : x; }
__attribute__((noinline)) void bump(int32_t *x) { *x += *x & 3; }
`

const driver = `
__attribute__((optimize("O2"))) int main(int argc, char **argv) {
	int32_t (*f)(uint8_t, int8_t, struct item *, struct item *) = functions[atoi(argv[argc - 1])];
	uint32_t sum = 0;
	for (uint32_t i = 0; i < 65536; i++) {
		uint32_t h = i * 2654435761u;
		first = (struct item){(int8_t)(h >> 24), (int8_t)(h >> 17), h >> 9, h >> 8 & 1, {h >> 29, i >> 8, 0, h >> 12}};
		second = (struct item){(int8_t)(h >> 20), (h >> 5 & 7) - 3, h >> 28, h >> 7 & 1, {1, h >> 30, i, h >> 16}};
		total = (int8_t)(h >> 14), trace = 0;
		uint32_t seen[8] = {f(i >> 8, i, &first, h >> 22 & 3 ? &second : &first)};
		__builtin_memcpy(seen + 1, &first, 12), __builtin_memcpy(seen + 4, &second, 12), seen[7] = total + 77 * trace;
		for (int k = 0; k < 8; k++)
			sum = (sum ^ sum >> 15 ^ seen[k]) * 2246822519u;
	}
	printf("%lx\n", (unsigned long)sum);
	return 0;
}
`

func generateProgram(seed uint64, functions int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 19))}
	g.text.WriteString(prelude)
	var names []string
	for i := range functions {
		names = append(names, fmt.Sprint("f", i))
		g.function(names[i])
	}
	g.line("int32_t (*const functions[])(uint8_t, int8_t, struct item *, struct item *) = {%s};", strings.Join(names, ", "))
	return g.text.String() + driver
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) function(name string) {
	g.variables, g.stateful = []string{"a", "b", "u", "v"}, g.IntN(2) == 0
	g.line("int32_t %s(uint8_t a, int8_t b, struct item *p, struct item *q) {", name)
	g.line("int32_t u = a, v = b;")
	if g.IntN(5) == 0 {
		g.line("uint8_t local[4] = {a, b, 5, 0};")
		g.variables = append(g.variables, "local[a & 3]", "local[2]")
	}
	for range 2 + g.IntN(3) {
		g.statement(2)
	}
	g.line("return %s;\n}", g.pick("u", "v", "u + v", "u > v", "u & 15", g.expression(2)))
}

func (g *generator) constant() string {
	return g.pick("0", "1", "1", "2", "3", "4", "7", "10", "100", "127", "128", "255", "-1", "-128")
}

func (g *generator) target() string {
	if g.stateful && g.IntN(2) == 0 {
		return g.pick("p->x", "p->y", "p->z", "q->x", "q->z", "total", "p->bytes[a & 3]", "q->bytes[1]")
	}
	return g.pick("u", "v")
}

func (g *generator) expression(depth int) string {
	switch choice := g.IntN(20); {
	case depth == 0 && choice < 4:
		return g.target()
	case depth == 0 || choice < 4:
		return g.pick(g.variables...)
	case choice < 10:
		return fmt.Sprintf("(%s %s %s)", g.expression(depth-1), g.pick("+", "-", "*", "&", "|", "^"), g.pick(g.expression(depth-1), g.constant()))
	case choice < 12:
		return fmt.Sprintf("(%s %s %d)", g.expression(depth-1), g.pick(">>", "/", "%"), 1+g.IntN(9))
	case choice < 14:
		return fmt.Sprintf("(%s ? %s : %s)", g.condition(depth-1), g.expression(depth-1), g.pick(g.expression(depth-1), g.constant()))
	case choice < 15:
		return fmt.Sprintf("table[%s & 7]", g.expression(depth-1))
	case choice < 16:
		return fmt.Sprintf("clamp(%s)", g.expression(depth-1))
	case choice < 17:
		return fmt.Sprintf("(int32_t)(%s * %s)", g.pick("a", "b"), g.pick("0.5f", "1.25f", "0.1"))
	}
	return fmt.Sprintf("(%s)%s", g.pick("uint8_t", "int8_t", "int16_t"), g.expression(depth-1))
}

func (g *generator) condition(depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		return fmt.Sprintf("(%s %s %s)", g.condition(depth-1), g.pick("&&", "||"), g.condition(depth-1))
	}
	return fmt.Sprintf("%s %s %s", g.expression(depth), g.pick("<", "<=", ">", ">=", "==", "!="), g.pick(g.expression(0), g.constant()))
}

func (g *generator) block(depth int, format string, args ...any) {
	g.line(format+" {", args...)
	for range 1 + g.IntN(2) {
		g.statement(depth - 1)
	}
	g.line("}")
}

func (g *generator) statement(depth int) {
	target, limit := g.target(), g.pick(g.constant(), g.expression(0))
	switch choice := g.IntN(20); {
	case choice < 3:
		g.line("if (%s %s %s)\n%s = %s;", target, g.pick("<", ">", "!="), limit, target, limit)
	case choice < 5 && g.stateful:
		g.line("note(%s);", g.expression(1))
	case choice < 6:
		g.line("bump(&%s);", g.pick("u", "v"))
	case choice < 7 && depth < 2:
		g.line("%s", g.pick("return "+g.expression(1)+";", []string{"u++;", "break;"}[min(g.loops, 1)]))
	case choice < 11 || depth == 0:
		g.line("%s %s %s;", target, g.pick("=", "=", "+=", "|=", "&="), g.expression(2))
	case choice < 16:
		if g.block(depth, "if (%s)", g.condition(1)); g.IntN(3) == 0 {
			g.block(depth, "else")
		}
	case choice < 17:
		g.line("switch (%s & 7) {", g.expression(1))
		for i := range 6 {
			g.line("case %d: %s = %s; %s", i, g.target(), g.expression(1), g.pick("break;", "break;", ""))
		}
		g.line("}")
	default:
		g.loop(depth)
	}
}

// loop may turn more often than any proof unrolls.
func (g *generator) loop(depth int) {
	counter, bound := fmt.Sprint("i", depth), g.pick("3", "(a & 3)", "(b & 7)")
	if depth == 2 && g.IntN(3) == 0 {
		bound = "(a > 250 ? 40 : 2)"
	}
	g.variables, g.loops = append(g.variables, counter), g.loops+1
	g.block(depth, "for (int %s = 0; %[1]s < %s; %[1]s++)", counter, bound)
	g.variables, g.loops = g.variables[:len(g.variables)-1], g.loops-1
}
