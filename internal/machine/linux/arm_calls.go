package linux

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// armCallNames lists the system calls of Linux 6.1 on ARM EABI by number, ten to a line.
var armCallNames = strings.Fields(`
	restart_syscall exit fork read write open close - creat link
	unlink execve chdir - mknod chmod lchown - - lseek
	getpid mount - setuid getuid - ptrace - - pause
	- - - access nice - sync kill rename mkdir
	rmdir dup pipe times - brk setgid getgid - geteuid
	getegid acct umount2 - ioctl fcntl - setpgid - -
	umask chroot ustat dup2 getppid getpgrp setsid sigaction - -
	setreuid setregid sigsuspend sigpending sethostname setrlimit - getrusage gettimeofday settimeofday
	getgroups setgroups - symlink - readlink uselib swapon reboot -
	- munmap truncate ftruncate fchmod fchown getpriority setpriority - statfs
	fstatfs - - syslog setitimer getitimer stat lstat fstat -
	- vhangup - - wait4 swapoff sysinfo - fsync sigreturn
	clone setdomainname uname - adjtimex mprotect sigprocmask - init_module delete_module
	- quotactl getpgid fchdir bdflush sysfs personality - setfsuid setfsgid
	_llseek getdents _newselect flock msync readv writev getsid fdatasync _sysctl
	mlock munlock mlockall munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield sched_get_priority_max
	sched_get_priority_min sched_rr_get_interval nanosleep mremap setresuid getresuid - - poll nfsservctl
	setresgid getresgid prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend
	pread64 pwrite64 chown getcwd capget capset sigaltstack sendfile - -
	vfork ugetrlimit mmap2 truncate64 ftruncate64 stat64 lstat64 fstat64 lchown32 getuid32
	getgid32 geteuid32 getegid32 setreuid32 setregid32 getgroups32 setgroups32 fchown32 setresuid32 getresuid32
	setresgid32 getresgid32 chown32 setuid32 setgid32 setfsuid32 setfsgid32 getdents64 pivot_root mincore
	madvise fcntl64 - - gettid readahead setxattr lsetxattr fsetxattr getxattr
	lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr tkill sendfile64
	futex sched_setaffinity sched_getaffinity io_setup io_destroy io_getevents io_submit io_cancel exit_group lookup_dcookie
	epoll_create epoll_ctl epoll_wait remap_file_pages - - set_tid_address timer_create timer_settime timer_gettime
	timer_getoverrun timer_delete clock_settime clock_gettime clock_getres clock_nanosleep statfs64 fstatfs64 tgkill utimes
	arm_fadvise64_64 pciconfig_iobase pciconfig_read pciconfig_write mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr
	waitid socket bind connect listen accept getsockname getpeername socketpair send
	sendto recv recvfrom shutdown setsockopt getsockopt sendmsg recvmsg semop semget
	semctl msgsnd msgrcv msgget msgctl shmat shmdt shmget shmctl add_key
	request_key keyctl semtimedop vserver ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch mbind
	get_mempolicy set_mempolicy openat mkdirat mknodat fchownat futimesat fstatat64 unlinkat renameat
	linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list get_robust_list
	splice arm_sync_file_range tee vmsplice move_pages getcpu epoll_pwait kexec_load utimensat signalfd
	timerfd_create eventfd fallocate timerfd_settime timerfd_gettime signalfd4 eventfd2 epoll_create1 dup3 pipe2
	inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg accept4 fanotify_init fanotify_mark prlimit64
	name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module
	sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier
	mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq io_pgetevents
	migrate_pages kexec_file_load - clock_gettime64 clock_settime64 clock_adjtime64 clock_getres_time64 clock_nanosleep_time64 timer_gettime64 timer_settime64
	timerfd_gettime64 timerfd_settime64 utimensat_time64 pselect6_time64 ppoll_time64 - io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 mq_timedreceive_time64
	semtimedop_time64 rt_sigtimedwait_time64 futex_time64 sched_rr_get_interval_time64 pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount
	fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2
	process_madvise epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self - process_mrelease futex_waitv
	set_mempolicy_home_node`)

// adaptCalls gives 32-bit ARM its second forms of the calls that outgrew their arguments.
func (*armABI) adaptCalls(m *Machine, byName map[string]handler) {
	renamed := map[string]string{
		"fstat": "fstat64", "newfstatat": "fstatat64", "sendfile": "sendfile64", "getrlimit": "ugetrlimit", "mmap": "mmap2",
		"fadvise64": "arm_fadvise64_64", "sync_file_range": "arm_sync_file_range",
	}
	for name := range strings.FieldsSeq("chown lchown fchown setuid setgid setreuid setregid setresuid setresgid " +
		"getresuid getresgid setfsuid setfsgid getgroups setgroups") {
		renamed[name] = name + "32"
	}
	for from, to := range renamed {
		byName[to] = byName[from]
		delete(byName, from)
	}
	for _, name := range []string{"getuid", "geteuid", "getgid", "getegid"} {
		byName[name+"32"] = byName[name]
	}
	onFile, seek := m.descriptors.onFile, m.transfers.seek
	maps.Copy(byName, map[string]handler{
		"mmap2": func(a arguments) result {
			a[5] *= pageSize
			return m.mapper.mmap(a)
		},
		"lseek": func(a arguments) result {
			if offset := seek(a.int(0), int64(int32(a[1])), a.int(2)); offset <= math.MaxInt32 {
				return offset
			}
			return eoverflow
		},
		"_llseek": func(a arguments) result {
			offset := seek(a.int(0), int64(a[1]<<32|a[2]), a.int(4))
			if offset < 0 {
				return offset
			}
			return m.user.putWords(a[3], quad(uint64(offset))...)
		},
		"fcntl64": byName["fcntl"],
		"pread64": fromPairs(m.transfers.pread, 3, 4), "pwrite64": fromPairs(m.transfers.pwrite, 3, 4),
		"preadv": fromPairs(m.transfers.preadv, 3, 3), "pwritev": fromPairs(m.transfers.pwritev, 3, 3),
		"truncate": withShortSize(byName["truncate"]), "truncate64": fromPairs(byName["truncate"], 1, 2),
		"ftruncate": withShortSize(byName["ftruncate"]), "ftruncate64": fromPairs(byName["ftruncate"], 1, 2),
		"fallocate": fromPairs(byName["fallocate"], 2, 2, 4),
		"stat64":    inWorkDir(m.attributes.statAt, 2), "lstat64": inWorkDir(m.attributes.statAt, 2, atNoFollow),
		"statfs64": m.attributes.statfs64, "fstatfs64": onFile(m.attributes.fstatfs64),
		"sigreturn": with(m.delivery.sigreturn, 0, 0), "clock_settime64": byName["clock_settime"],
	})
	for name, call := range m.timedCalls() {
		if slices.Contains(armCallNames, name+"64") {
			byName[name+"64"] = timed(call, timespec64)
		} else {
			byName[name+"_time64"] = timed(call, timespec64)
		}
	}
}

// fromPairs makes the form of a call whose 64-bit arguments, from the first on, come in the given pairs of registers.
func fromPairs(general handler, first int, pairs ...int) handler {
	return func(a arguments) result {
		for i, pair := range pairs {
			a[first+i] = a[pair+1]<<32 | a[pair]
		}
		return general(a)
	}
}

func withShortSize(general handler) handler {
	return func(a arguments) result { return general(arguments{a[0], long(int32(a[1]))}) }
}

// statusWords lays out a struct stat64.
func (*armABI) statusWords(s status) []uint32 {
	const volume, shortNumber, mode, links, user, group, device, size, blockSize = 0, 3, 4, 5, 6, 7, 8, 12, 14
	const blocks, accessed, modified, changed, number = 16, 18, 20, 22, 24
	return []uint32{
		volume: s.volume, shortNumber: s.number, mode: s.mode, links: s.Links, user: guestUser, group: guestUser, device: s.major<<8 | s.minor,
		size: low(uint64(s.Size)), high(uint64(s.Size)), blockSize: pageSize, blocks: low(s.blocks()), high(s.blocks()),
		accessed: uint32(s.Accessed.Seconds), s.Accessed.Nanoseconds, modified: uint32(s.Modified.Seconds), s.Modified.Nanoseconds,
		changed: uint32(s.Modified.Seconds), s.Modified.Nanoseconds, number: s.number, 0,
	}
}
