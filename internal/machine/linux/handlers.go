package linux

import "strings"

// handlers returns the system calls that goldrun has, by name. They have the forms of a 64-bit architecture, until the ABI adapts them.
func (m *Machine) handlers() map[string]handler {
	onFile, onSocket := m.descriptors.onFile, m.sockets.on
	timeval := m.user.timeval()
	byName := map[string]handler{
		// Memory.
		"brk": m.mapper.brk, "mmap": m.mapper.mmap, "munmap": m.mapper.munmap, "mprotect": m.mapper.mprotect, "mremap": m.mapper.mremap,
		"madvise": m.mapper.madvise, "msync": m.mapper.msync, "mincore": m.mapper.mincore,

		// Descriptors.
		"close": m.descriptors.close, "close_range": m.descriptors.closeRange, "dup": onFile(m.descriptors.dup), "dup2": m.descriptors.dup2,
		"dup3": m.descriptors.dup3, "fcntl": onFile(m.descriptors.fcntl), "flock": m.descriptors.flock,
		"read": m.transfers.read, "readv": m.transfers.readv, "pread64": m.transfers.pread, "preadv": m.transfers.preadv,
		"write": m.transfers.write, "writev": m.transfers.writev, "pwrite64": m.transfers.pwrite, "pwritev": m.transfers.pwritev,
		"lseek": m.transfers.lseek, "sendfile": m.transfers.sendfile,
		"pipe": with(m.descriptors.pipe2, 1, 0), "pipe2": m.descriptors.pipe2, "eventfd": with(m.descriptors.eventfd, 1, 0), "eventfd2": m.descriptors.eventfd,
		"ioctl": onFile(m.descriptors.ioctl), "memfd_create": m.paths.memfdCreate, "socketpair": m.sockets.socketpair,
		"shutdown": onSocket(m.sockets.shutdown), "send": onSocket(m.sockets.send), "sendto": onSocket(m.sockets.send),
		"recv": with(onSocket(m.sockets.receive), 4, 0, 0), "recvfrom": onSocket(m.sockets.receive), "getsockname": onSocket(m.sockets.name),
		"getpeername": onSocket(m.sockets.name), "getsockopt": onSocket(m.sockets.getsockopt), "setsockopt": onSocket(m.sockets.setsockopt),
		"poll":         m.poller.poll,
		"epoll_create": m.poller.epollCreate, "epoll_create1": m.poller.epollCreate1, "epoll_ctl": m.poller.epollControl,
		"epoll_wait": with(m.poller.epollWait, 4, 0), "epoll_pwait": m.poller.epollWait,
		"_newselect": with(timed(m.poller.pselect, timeval), 5, 0),

		// Paths.
		"openat": m.paths.openAt, "open": inWorkDir(m.paths.openAt, 3), "creat": m.paths.creat,
		"mkdirat": m.paths.mkdirAt, "mkdir": inWorkDir(m.paths.mkdirAt, 2), "mknodat": m.paths.mknodAt, "mknod": inWorkDir(m.paths.mknodAt, 3),
		"unlinkat": m.paths.unlinkAt, "unlink": inWorkDir(m.paths.unlinkAt, 1), "rmdir": inWorkDir(m.paths.unlinkAt, 1, atRemoveDir),
		"renameat2": m.paths.renameAt, "renameat": with(m.paths.renameAt, 4, 0), "rename": twoPaths(m.paths.renameAt),
		"linkat": m.paths.linkAt, "link": twoPaths(m.paths.linkAt), "symlinkat": m.paths.symlinkAt, "symlink": m.paths.symlink,
		"readlinkat": m.paths.readlinkAt, "readlink": inWorkDir(m.paths.readlinkAt, 3),
		"chdir": m.paths.chdir, "fchdir": onFile(m.paths.fchdir), "getcwd": m.paths.getcwd, "umask": m.paths.setUmask,
		"getdents64": m.paths.getdents64, "getdents": m.paths.getdents,

		// Attributes.
		"statx": m.attributes.statx, "newfstatat": m.attributes.statAt, "fstat": onFile(m.attributes.fstat),
		"statfs": m.attributes.statfs, "fstatfs": onFile(m.attributes.fstatfs),
		"faccessat2": m.attributes.accessAt, "faccessat": with(m.attributes.accessAt, 3, 0), "access": inWorkDir(m.attributes.accessAt, 2),
		"fchmodat": m.attributes.chmodAt, "chmod": inWorkDir(m.attributes.chmodAt, 2), "fchmod": onFile(m.attributes.fchmod),
		"fchownat": m.attributes.chownAt, "chown": inWorkDir(m.attributes.chownAt, 3), "lchown": inWorkDir(m.attributes.chownAt, 3, atNoFollow),
		"fchown":   onFile(m.attributes.fchown),
		"utimes":   inWorkDir(timed(m.attributes.utimensAt, timeval), 2),
		"truncate": m.attributes.truncate, "ftruncate": onFile(m.attributes.ftruncate),
		"fallocate": onFile(m.attributes.fallocate),

		// Processes and threads.
		"clone": m.lifecycle.clone, "fork": with(m.lifecycle.clone, 0, sigchld, 0), "vfork": with(m.lifecycle.clone, 0, cloneVM|cloneVfork|sigchld, 0),
		"execve": inWorkDir(m.lifecycle.execveAt, 3), "execveat": m.lifecycle.execveAt,
		"exit": m.lifecycle.exit, "exit_group": m.lifecycle.exitGroup, "wait4": m.lifecycle.wait4, "waitid": m.lifecycle.waitid,
		"getpid": m.tasks.getpid, "getppid": m.tasks.getppid, "gettid": m.tasks.gettid, "set_tid_address": m.tasks.setTidAddress,
		"getpgid": m.tasks.getpgid, "getpgrp": with(m.tasks.getpgid, 0, 0), "setpgid": m.tasks.setpgid, "getsid": m.tasks.getsid, "setsid": m.tasks.setsid,
		"sched_yield": m.tasks.schedYield,

		// Signals.
		"rt_sigaction": m.signals.sigaction, "rt_sigprocmask": m.signals.sigprocmask, "rt_sigpending": m.signals.sigpending,
		"rt_sigsuspend": m.signals.sigsuspend, "pause": m.signals.pause, "sigaltstack": m.signals.sigaltstack,
		"rt_sigreturn": with(m.delivery.sigreturn, 0, infoSize),
		"kill":         m.signals.kill, "tkill": m.signals.tkill, "tgkill": m.signals.tgkill,
		"rt_sigqueueinfo": m.signals.sigqueue, "rt_tgsigqueueinfo": m.signals.sigqueueThread,

		// Time.
		"nanosleep": m.timers.nanosleep, "gettimeofday": m.clock.gettimeofday, "times": m.clock.times, "getrusage": m.clock.getrusage,
		"setitimer": m.timers.setitimer, "getitimer": m.timers.getitimer,
		"timer_create": m.timers.create, "timer_delete": m.timers.delete, "timer_getoverrun": m.timers.getoverrun,

		// The system.
		"uname": m.system.uname, "sysinfo": m.system.sysinfo, "getrandom": m.system.getrandom, "prctl": m.system.prctl, "getcpu": m.system.getcpu,
		"getrlimit": m.system.getrlimit, "setrlimit": m.system.setrlimit, "prlimit64": m.system.prlimit,
		"getresuid": m.system.getresid, "getresgid": m.system.getresid,
		"setuid": setIDs(1), "setgid": setIDs(1), "setreuid": setIDs(2), "setregid": setIDs(2),
		"setresuid": setIDs(3), "setresgid": setIDs(3),
		"sched_getaffinity": m.system.getAffinity, "sched_getparam": m.system.getSchedParam, "sched_setscheduler": m.system.setScheduler,
		"sched_get_priority_min": priorityBound(1), "sched_get_priority_max": priorityBound(99),
	}
	for names, shared := range map[string]handler{
		"getuid geteuid getgid getegid setfsuid setfsgid": always(guestUser),
		// Hints, and settings that change nothing on one CPU without a disk.
		"mlock mlock2 munlock mlockall munlockall sync membarrier personality getgroups setpriority nice " +
			"sched_setaffinity sched_setparam sched_getscheduler": always(0),
		"getpriority": always(20),
		"fsync fdatasync syncfs fadvise64 sync_file_range readahead": onFile(func(openFile, arguments) result { return 0 }),
		// The guest has no privileges.
		"mount umount2 chroot pivot_root reboot swapon swapoff sethostname setdomainname settimeofday clock_settime " +
			"acct init_module finit_module delete_module kexec_load ptrace setgroups unshare setns " +
			"syslog vhangup capset bpf perf_event_open": always(eperm),
		// Nor a network.
		"socket":       always(eafnosupport),
		"bind connect": m.sockets.refuse(eopnotsupp), "listen accept accept4": m.sockets.refuse(einval),
		"getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr " +
			"listxattr llistxattr flistxattr": always(eopnotsupp),
		// Short cuts that callers must be able to do without.
		"set_robust_list get_robust_list rseq clone3 openat2 copy_file_range splice preadv2 pwritev2 pidfd_open " +
			"io_uring_setup futex_waitv epoll_pwait2": always(enosys),
		"restart_syscall": always(eintr),
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = shared
		}
	}
	for name, call := range m.timedCalls() {
		byName[name] = timed(call, m.user.timespec())
	}
	m.abi.adaptCalls(m, byName)
	return byName
}

// timedCalls returns those that take a struct timespec.
func (m *Machine) timedCalls() map[string]func(arguments, timeFormat) result {
	return map[string]func(arguments, timeFormat) result{
		"ppoll": m.poller.ppoll, "pselect6": m.poller.pselect, "utimensat": m.attributes.utimensAt, "futex": m.futexes.futex,
		"rt_sigtimedwait": m.signals.sigtimedwait, "clock_gettime": m.clock.gettime, "clock_getres": m.clock.getres,
		"clock_nanosleep": m.timers.clockNanosleep, "timer_settime": m.timers.settime, "timer_gettime": m.timers.gettime,
	}
}

// twoPaths makes a call on two paths from its "at" form.
func twoPaths(at handler) handler {
	return func(a arguments) result { return at(arguments{atWorkDir, a[0], atWorkDir, a[1]}) }
}
