package journal

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"goldrun/internal/atomicfile"
)

// keptFolder holds the journals that other runs have displaced, one for each campaign.
const keptFolder = "unfinished"

// keptPath names a journal by its header, so that the same run finds it again.
func (h Header) keptPath(folder string) string {
	text, _ := json.Marshal(h) // cannot fail, and sorts the facts
	return keptPathOf(folder, h.Job, text)
}

func keptPathOf(folder string, job Job, identity []byte) string {
	return filepath.Join(folder, keptFolder, fmt.Sprintf("%s-%.8x.journal", job, sha256.Sum256(identity)))
}

// IsKept reports whether a folder holds a displaced journal of this run.
func (h Header) IsKept(folder string) bool { return isPlainFile(h.keptPath(folder)) }

// Clear takes the job's journal out of a folder's way. It deletes one that is empty or spent, and for
// any other returns where it is kept.
func (job Job) Clear(folder string, isSpent func(*Contents) bool) (kept string, err error) {
	path := job.Path(folder)
	earlier, err := Read(folder, job)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case errors.Is(err, errOtherFormat):
		kept = keptPathOf(folder, job, []byte(DigestFile(path)))
		return kept, moveIfFurther(path, kept)
	case err != nil:
		return "", err
	case len(earlier.Records) == 0, isSpent(earlier):
		return "", os.Remove(path)
	}
	// A shard's ending vouches for files that the next run replaces.
	if err := os.Truncate(path, earlier.recordsEnd); err != nil {
		return "", err
	}
	kept = earlier.keptPath(folder)
	return kept, moveIfFurther(path, kept)
}

// makeWay spares an unfinished run, and another shard of the same campaign, which a merge will need.
func makeWay(folder string, next Header) (kept string, err error) {
	return next.Job.Clear(folder, func(earlier *Contents) bool { return earlier.Ending != nil && !earlier.isSiblingOf(next) })
}

func (h Header) isSiblingOf(other Header) bool {
	return h.Shard.IsPart() && other.Shard.IsPart() && h.Shard != other.Shard && h.Facts.Difference(other.Facts, "", "") == ""
}

// recall puts a kept journal of this run back in its place, unless the one there has come further.
// It returns where the journal of another run is kept, if one had to make way.
func recall(folder string, header Header) (kept string, err error) {
	if !header.IsKept(folder) {
		return "", nil
	}
	if _, err := Resumable(folder, header); err != nil {
		if kept, err = makeWay(folder, header); err != nil {
			return "", err
		}
	}
	own := header.keptPath(folder)
	defer os.Remove(filepath.Dir(own)) // if it is empty
	return kept, moveIfFurther(own, header.Job.Path(folder))
}

// moveIfFurther leaves the longer of two journals of one run, at the second path.
func moveIfFurther(from, to string) error {
	moving, err := os.Stat(from)
	if err != nil {
		return err
	}
	if there, err := os.Stat(to); err == nil && there.Size() > moving.Size() {
		return os.Remove(from)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return atomicfile.Rename(from, to)
}

// forgetKept deletes what an earlier attempt at a run that has now finished left.
func (c *Contents) forgetKept() {
	if kept := c.keptPath(c.Folder); os.Remove(kept) == nil {
		os.Remove(filepath.Dir(kept)) // if it is empty
	}
}
