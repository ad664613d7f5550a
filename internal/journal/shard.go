package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"goldrun/internal/terminal"
)

// MaxShards is the most parts that a campaign can have.
const MaxShards = 10_000

// Shard is part Number of Count, from 1. The zero Shard is a whole campaign. It is also a flag's value.
type Shard struct {
	Number int `json:"number"`
	Count  int `json:"count"`
}

// Owns reports whether a piece of work, numbered from 0, is this shard's. The pieces are dealt out
// in turn, because neighbours cost much the same.
func (s Shard) Owns(piece uint64) bool {
	return s.Count == 0 || piece%uint64(s.Count) == uint64(s.Number-1)
}

// IsPart reports whether the results still have to be merged.
func (s Shard) IsPart() bool { return s.Count > 0 }

func (s Shard) valid() bool { return 1 <= s.Number && s.Number <= s.Count && s.Count <= MaxShards }

func (s Shard) String() string {
	if !s.IsPart() {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Number, s.Count)
}

func (s Shard) describe() string {
	if !s.IsPart() {
		return "a whole campaign"
	}
	return "shard " + s.String()
}

// Type names the flag's value in help.
func (s *Shard) Type() string { return "K/N" }

// Set reads "K/N".
func (s *Shard) Set(text string) error {
	number, count, _ := strings.Cut(text, "/")
	s.Number, _ = strconv.Atoi(strings.TrimSpace(number))
	s.Count, _ = strconv.Atoi(strings.TrimSpace(count))
	if !s.valid() {
		return fmt.Errorf("write K/N, such as 1/4, with K from 1 to N and N at most %d", MaxShards)
	}
	return nil
}

// ReadShards returns the journals in the folders, by shard number. It fails unless they are all the
// shards of one campaign, each once and finished.
func ReadShards(folders []string) ([]*Contents, error) {
	var first *Contents
	var shards []*Contents
	for _, folder := range folders {
		shard, err := readShard(folder)
		if err != nil {
			return nil, err
		}
		if first == nil {
			first, shards = shard, make([]*Contents, shard.Shard.Count)
		}
		if why := shard.foreignTo(first); why != "" {
			return nil, fmt.Errorf("%s is a foreign shard, of another campaign than %s: %s", folder, first.Folder, why)
		}
		if twin := shards[shard.Shard.Number-1]; twin != nil {
			return nil, fmt.Errorf("shard %v is repeated, in %s and in %s; give each shard once", shard.Shard, twin.Folder, folder)
		}
		if !shard.Finished() {
			return nil, fmt.Errorf("shard %v in %s is unfinished; run it again with --resume", shard.Shard, folder)
		}
		shards[shard.Shard.Number-1] = shard
	}
	return shards, checkComplete(shards)
}

func readShard(folder string) (shard *Contents, err error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; give the --out folders of the shards", folder)
	}
	for _, job := range []Job{Mutate, Emu} {
		found, err := Read(folder, job)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case found.Shard.IsPart() && shard != nil:
			return nil, fmt.Errorf("%s has shards of both 'mutate' and 'emu test'; move one of its journals away", folder)
		case found.Shard.IsPart():
			shard = found
		}
	}
	if shard == nil {
		return nil, fmt.Errorf("%s is not a shard; give the --out folders of runs with --shard K/N", folder)
	}
	return shard, nil
}

func (c *Contents) foreignTo(first *Contents) string {
	switch {
	case c.Job != first.Job:
		return "one is of 'mutate' and the other of 'emu test'"
	case c.Shard.Count != first.Shard.Count:
		return fmt.Sprintf("one is shard %v and the other shard %v", c.Shard, first.Shard)
	}
	return c.Facts.Difference(first.Facts, "in "+c.Folder, "in "+first.Folder)
}

func checkComplete(shards []*Contents) error {
	const mostShown = 12
	var missing []string
	for i, shard := range shards {
		if shard == nil {
			missing = append(missing, Shard{i + 1, len(shards)}.String())
		}
	}
	switch len(missing) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("shard %s is missing; give its folder too", missing[0])
	}
	return fmt.Errorf("shards %s are missing; give their folders too", strings.Join(terminal.Abridge(missing, mostShown), ", "))
}
