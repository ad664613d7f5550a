//go:build !linux && !darwin && !windows

package native

import (
	"fmt"
	"runtime"
)

var mappers = []mapper{func(int) (mapping, error) {
	return mapping{}, fmt.Errorf("goldrun cannot ask %s for it", runtime.GOOS)
}}
