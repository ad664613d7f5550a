package linux

import (
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/program"
)

// loadsSanitizer reports whether a program needs the shared library of one, such as "asan".
func loadsSanitizer(object *program.Object, short string) bool {
	return slices.ContainsFunc(object.Needed, func(name string) bool {
		return strings.HasPrefix(name, "lib"+short+".") || strings.HasPrefix(name, "libclang_rt."+short)
	})
}

// checkSanitizers refuses a 64-bit program whose sanitiser would fail to map its shadow memory, and say little of why.
func checkSanitizers(object *program.Object, word ir.Type) error {
	if word != ir.I64 {
		return nil
	}
	for _, s := range []struct{ short, flag string }{{"asan", "address"}, {"hwasan", "hwaddress"}, {"tsan", "thread"}, {"msan", "memory"}} {
		if _, isLinked := object.Symbol("__" + s.short + "_init"); isLinked || loadsSanitizer(object, s.short) {
			return fmt.Errorf("%s is built with -fsanitize=%s, whose shadow memory needs more addresses than goldrun gives a 64-bit program; "+
				"build it without that (-fsanitize=undefined works)", object.Path, s.flag)
		}
	}
	return nil
}

// withoutLeakCheck turns off the part of AddressSanitizer that would fail every run, since it needs ptrace.
func withoutLeakCheck(env []string, object *program.Object) []string {
	isSet := slices.ContainsFunc(env, func(setting string) bool { return strings.HasPrefix(setting, "LSAN_OPTIONS=") })
	if isSet || !loadsSanitizer(object, "asan") {
		return env
	}
	return append(slices.Clip(env), "LSAN_OPTIONS=detect_leaks=0")
}
