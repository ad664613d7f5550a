package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// table is a program's mutation table, with its mutants in a seeded order.
type table struct {
	path    string
	heading []byte
	mutants [][]byte // the rows of each
}

func (b *benchmark) shuffledTable(program string) (*table, error) {
	text, err := exec.Command(b.goldrun.Path, "mutants", program).Output()
	if err != nil {
		return nil, err
	}
	rows := slices.Collect(bytes.Lines(text))
	t := &table{path: filepath.Join(filepath.Dir(b.goldrun.Path), "some.csv"), heading: rows[0]}
	for _, row := range rows[1:] {
		name, _, _ := bytes.Cut(row, []byte(","))
		if last := len(t.mutants) - 1; last >= 0 && bytes.HasPrefix(t.mutants[last], name) {
			t.mutants[last] = slices.Concat(t.mutants[last], row)
		} else {
			t.mutants = append(t.mutants, row)
		}
	}
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(t.mutants), func(i, j int) { t.mutants[i], t.mutants[j] = t.mutants[j], t.mutants[i] })
	return t, nil
}

// write makes a file of some of the mutants, in place of the last one.
func (t *table) write(mutants ...[]byte) (path string, err error) {
	return t.path, os.WriteFile(t.path, slices.Concat(t.heading, slices.Concat(mutants...)), 0o666)
}
