//go:build !linux

package native

func keepPagesSmall([]byte)  {}
func preferHugePages([]byte) {}

// PrepareHeap does nothing: only Linux takes advice on huge pages.
func PrepareHeap(int) {}
