package cli

import "goldrun/internal/journal"

// failEarly ends a run before its runner has begun. Like any failure, it leaves no old result in view.
func failEarly(cause error, path string, jobs ...journal.Job) error {
	out, _ := journal.Take(path, jobs...)
	out.Release()
	return cause
}
