// Package journal keeps a run's results in its output folder as they arrive, so that the run can be
// resumed, or merged with the other shards of its campaign.
//
// A journal is text: a title with the format's version, and then lines of a checksum, a kind and
// JSON. The header comes first, then the records, and after a finished run an ending. Whatever
// follows a torn or damaged line does not count, so a journal is always true, if short.
//
// No run destroys the journal of an unfinished one, or leaves an earlier result to pass for its own.
package journal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"goldrun/internal/atomicfile"
	"goldrun/internal/terminal"
)

const (
	title  = "goldrun journal, format "
	format = 1
)

// The kinds of line.
const (
	headerLine = 'H'
	recordLine = 'R'
	endingLine = 'E'
)

// Job is what a journal belongs to. Each has its own file, so all can use one folder in turn.
type Job string

// The jobs.
const (
	Mutate Job = "mutate"
	Emu    Job = "emu"
	Solve  Job = "solve"
)

// Path returns the job's journal in an output folder.
func (job Job) Path(folder string) string { return filepath.Join(folder, string(job)+".journal") }

// Header says which run a journal is of.
type Header struct {
	Job   Job   `json:"job"`
	Shard Shard `json:"shard,omitzero"`
	Facts Facts `json:"facts"`
}

func writeLine(w io.Writer, kind byte, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(w, "%08x %c %s\n", checksum(kind, text), kind, text)
	}
	return err
}

func checksum(kind byte, text []byte) uint32 {
	return crc32.Update(uint32(kind), crc32.IEEETable, text)
}

// Write replaces a folder's journal with an unfinished one that has these records.
func Write(folder string, header Header, records []json.RawMessage) error {
	write := atomicfile.Write
	if len(records) > 0 {
		write = atomicfile.WriteDurably // a crash must not cost the records that these replace
	}
	return cannotKeep(write(header.Job.Path(folder), func(w io.Writer) error {
		fmt.Fprintf(w, "%s%d\n", title, format)
		err := writeLine(w, headerLine, header)
		for i := 0; i < len(records) && err == nil; i++ {
			err = writeLine(w, recordLine, records[i])
		}
		return err
	}))
}

// Begin returns what a run starts from, in a folder that the caller has locked: with resume the
// records of the same run, if it was begun before, and otherwise none. It tells notes of a journal
// that had to make way.
func Begin(folder string, header Header, resume bool, notes io.Writer) (*Contents, error) {
	prepare := makeWay
	if resume {
		if version := otherVersion(folder, header); version != "" {
			fmt.Fprintf(notes, "The run was begun by goldrun %s, which judged by other rules, so its results are made again\n", terminal.Printable(version))
		} else {
			prepare = recall
		}
	}
	kept, err := prepare(folder, header)
	if err != nil {
		return nil, err
	}
	if kept != "" {
		fmt.Fprintf(notes, "An unfinished run's journal is kept as %s; its command goes on with --resume\n", terminal.Printable(kept))
	}
	if earlier, err := Resumable(folder, header); earlier != nil || err != nil {
		return earlier, err
	}
	if err := Write(folder, header, nil); err != nil {
		return nil, err
	}
	return Read(folder, header.Job)
}

// otherVersion returns the version that wrote a folder's journal, if that is not the header's.
func otherVersion(folder string, header Header) string {
	earlier, err := Read(folder, header.Job)
	if err != nil || earlier.Facts[VersionFact] == header.Facts[VersionFact] {
		return ""
	}
	return earlier.Facts[VersionFact]
}

// Resumable returns a folder's journal, or nil if it has none. That of another run is an error.
func Resumable(folder string, header Header) (*Contents, error) {
	earlier, err := Read(folder, header.Job)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	change := header.Facts.Difference(earlier.Facts, "now", "then")
	if earlier.Shard != header.Shard {
		change = fmt.Sprintf("it was %s, and this is %s", earlier.Shard.describe(), header.Shard.describe())
	}
	if change != "" {
		return nil, fmt.Errorf("cannot resume the run in %s: %s; undo the change, or leave out --resume to start again", folder, change)
	}
	return earlier, nil
}

// End marks a run as finished, and a shard with what a merge needs beside its records.
func End(folder string, job Job, ending any) error {
	contents, err := Read(folder, job)
	if err != nil {
		return err
	}
	appender, err := contents.Append()
	if err != nil {
		return err
	}
	if err := cmp.Or(appender.add(endingLine, ending), appender.Close()); err != nil {
		return err
	}
	contents.forgetKept()
	return nil
}

// A killed process loses the records of at most flushInterval, and a crashed machine those of syncInterval.
const (
	flushInterval = 100 * time.Millisecond
	syncInterval  = 10 * time.Second
)

// Appender adds records to a journal. They are written in bulk and in the background, so that one
// costs no system call. It is safe for concurrent use.
type Appender struct {
	file    *os.File
	mutex   sync.Mutex
	buffer  *bufio.Writer // remembers its first error, so nothing is written after a torn line
	closing chan struct{}
	flusher sync.WaitGroup
}

// Append opens the journal to go on after its last whole record. The caller must call Close.
func (c *Contents) Append() (*Appender, error) {
	path := c.Job.Path(c.Folder)
	if err := os.Truncate(path, c.recordsEnd); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	a := &Appender{file: file, buffer: bufio.NewWriterSize(file, 64<<10), closing: make(chan struct{})}
	a.flusher.Go(a.keepFlushing)
	return a, nil
}

// keepFlushing leaves it to Add and Close to report a failed write.
func (a *Appender) keepFlushing() {
	flushes, syncs := time.NewTicker(flushInterval), time.NewTicker(syncInterval)
	defer flushes.Stop()
	defer syncs.Stop()
	for {
		select {
		case <-a.closing:
			return
		case <-syncs.C:
			_ = a.file.Sync()
		case <-flushes.C:
			a.mutex.Lock()
			_ = a.buffer.Flush()
			a.mutex.Unlock()
		}
	}
}

// Add appends a record, as JSON.
func (a *Appender) Add(record any) error { return a.add(recordLine, record) }

func (a *Appender) add(kind byte, value any) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return cannotKeep(writeLine(a.buffer, kind, value))
}

// Close writes what is left.
func (a *Appender) Close() error {
	close(a.closing)
	a.flusher.Wait()
	return cannotKeep(errors.Join(a.buffer.Flush(), a.file.Close()))
}

func cannotKeep(err error) error {
	if err != nil {
		return fmt.Errorf("cannot keep the journal: %w", err)
	}
	return nil
}
