package target

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"goldrun/internal/emutest"
)

// patience is how long a target may stay silent before it counts as hung. The probe itself
// catches endless loops by CPU time; this is for an emulator that no longer delivers its timer.
const patience = 20 * time.Second

// maxLog is how much of a target's standard error is read at a time.
const maxLog = 1 << 20

// A scratch is the folder of one running target. It holds the target's companions and its log.
type scratch struct {
	dir string
	log *os.File
}

// newScratch makes the folder. Other users can run the programs in a shared one, and change nothing.
func newScratch(info emutest.TargetInfo, shared bool) (_ *scratch, err error) {
	s, parent := &scratch{}, os.TempDir()
	if shared {
		parent = reachableTempDir()
	}
	if s.dir, err = os.MkdirTemp(parent, "goldrun-emu-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.remove()
		}
	}()
	if shared {
		if err = os.Chmod(s.dir, 0o755); err != nil {
			return nil, err
		}
	}
	for name, data := range info.Companions {
		if err = writeExecutable(s.path(name), data); err != nil {
			return nil, err
		}
	}
	s.log, err = os.OpenFile(s.path("log"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	return s, err
}

func (s *scratch) path(name string) string { return filepath.Join(s.dir, name) }

// writeExecutable keeps forks away meanwhile: a child that inherited the open file would make it
// impossible to execute.
func writeExecutable(path string, data []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, data, 0o700); err != nil {
		return err
	}
	return os.Chmod(path, 0o755) // whatever the umask; the folder says who can reach it
}

// takeLog empties the log, and returns what it held.
func (s *scratch) takeLog() string {
	text, _ := io.ReadAll(io.NewSectionReader(s.log, 0, maxLog))
	if len(text) > 0 {
		_ = s.log.Truncate(0)
	}
	return string(text)
}

func (s *scratch) remove() error {
	s.log.Close()
	return os.RemoveAll(s.dir)
}

// A child is a program that was started in a scratch folder. The zero value has ended.
type child struct {
	command       *exec.Cmd
	ended         <-chan struct{}
	stdin, stdout *os.File // nil unless it is piped
}

// start runs a command, whose standard error goes to the log. So does its output, unless it is piped.
func (s *scratch) start(words []string, confined, piped bool) (c child, err error) {
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	c.command = exec.Command(words[0], words[1:]...)
	c.command.Stdout, c.command.Stderr = s.log, s.log
	if piped {
		var theirIn, theirOut *os.File
		if theirIn, c.stdin, err = os.Pipe(); err != nil {
			return c, err
		}
		defer theirIn.Close()
		if c.stdout, theirOut, err = os.Pipe(); err != nil {
			return c, err
		}
		defer theirOut.Close()
		c.command.Stdin, c.command.Stdout = theirIn, theirOut
		widen(c.stdin, c.stdout)
	}
	if confined {
		c.ended, err = StartConfined(c.command, s.dir)
	} else {
		c.ended, err = start(c.command, nil)
	}
	return c, err
}

func (c *child) hasEnded() bool { return c.ended == nil || isClosed(c.ended) }

func isClosed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// await reports whether an event comes in time.
func await(event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
		return true
	case <-time.After(limit):
		return false
	}
}

// Kill ends the child and whatever it has started, and waits for that.
func (c *child) Kill() {
	if c.signal(); !c.hasEnded() {
		<-c.ended
	}
}

func (c *child) signal() {
	if !c.hasEnded() {
		KillGroup(c.command.Process)
	}
}

func (c *child) close() {
	c.Kill()
	c.stdin.Close()
	c.stdout.Close()
}
