package target

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// start runs a command from a thread of its own, after prepare has changed that thread. The
// thread is never unlocked, so it ends with the command and takes the changes along.
func start(command *exec.Cmd, prepare func() error) (<-chan struct{}, error) {
	// In a session of its own, a target does not take Ctrl-C for a crash.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	// Children inherit this. An emulator that crashes a thousand times must not dump core each time.
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return nil, err
	}
	started, ended := make(chan error), make(chan struct{})
	go onDisposableThread(func() {
		var err error
		if prepare != nil {
			err = prepare()
		}
		if err == nil {
			err = command.Start()
		}
		if started <- err; err == nil {
			_ = command.Wait() // the status is in command.ProcessState
			close(ended)
		}
	})
	if err := <-started; err != nil {
		return nil, err
	}
	return ended, nil
}

// onDisposableThread avoids the main thread, which Go never ends and which stands for the
// whole process when others ask what it may do.
func onDisposableThread(work func()) {
	runtime.LockOSThread()
	if unix.Gettid() != unix.Getpid() {
		work()
		return
	}
	defer runtime.UnlockOSThread()
	elsewhere := make(chan struct{})
	go onDisposableThread(func() {
		close(elsewhere)
		work()
	})
	<-elsewhere
}

// KillGroup ends a command that was started here, with any processes that it has made.
func KillGroup(leader *os.Process) { _ = unix.Kill(-leader.Pid, unix.SIGKILL) }

// reachableTempDir returns a folder for files that a command needs after it has given up root.
// Root's own folder for temporary files is often closed to others.
func reachableTempDir() string {
	const common = "/tmp"
	if own := os.TempDir(); os.Geteuid() != 0 || isOpenToOthers(own) || !canHoldPrograms(common) {
		return own
	}
	return common
}

func isOpenToOthers(dir string) bool {
	dir, _ = filepath.Abs(dir)
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == filepath.Dir(dir) || isOpenToOthers(filepath.Dir(dir)))
}

func canHoldPrograms(dir string) bool {
	var mount unix.Statfs_t
	return unix.Statfs(dir, &mount) == nil && mount.Flags&(unix.ST_NOEXEC|unix.ST_RDONLY) == 0
}

// widen lets pipes hold a whole request or reply, which saves context switches. It may fail.
func widen(pipes ...*os.File) {
	for _, pipe := range pipes {
		if raw, err := pipe.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 256<<10) })
		}
	}
}
