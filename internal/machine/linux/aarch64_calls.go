package linux

import (
	"slices"
	"strings"
)

// aarch64CallNames lists the system calls of Linux 6.1 on AArch64 by number, ten to a line. From 424 on,
// all architectures number theirs alike.
var aarch64CallNames = withCommonCalls(strings.Fields(`
	io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr getxattr lgetxattr
	fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr getcwd lookup_dcookie eventfd2
	epoll_create1 epoll_ctl epoll_pwait dup dup3 fcntl inotify_init1 inotify_add_watch inotify_rm_watch ioctl
	ioprio_set ioprio_get flock mknodat mkdirat unlinkat symlinkat linkat renameat umount2
	mount pivot_root nfsservctl statfs fstatfs truncate ftruncate fallocate faccessat chdir
	fchdir chroot fchmod fchmodat fchownat fchown openat close vhangup pipe2
	quotactl getdents64 lseek read write readv writev pread64 pwrite64 preadv
	pwritev sendfile pselect6 ppoll signalfd4 vmsplice splice tee readlinkat newfstatat
	fstat sync fsync fdatasync sync_file_range timerfd_create timerfd_settime timerfd_gettime utimensat acct
	capget capset personality exit exit_group waitid set_tid_address unshare futex set_robust_list
	get_robust_list nanosleep getitimer setitimer kexec_load init_module delete_module timer_create timer_gettime timer_getoverrun
	timer_settime timer_delete clock_settime clock_gettime clock_getres clock_nanosleep syslog ptrace sched_setparam sched_setscheduler
	sched_getscheduler sched_getparam sched_setaffinity sched_getaffinity sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval restart_syscall kill
	tkill tgkill sigaltstack rt_sigsuspend rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigreturn
	setpriority getpriority reboot setregid setgid setreuid setuid setresuid getresuid setresgid
	getresgid setfsuid setfsgid times setpgid getpgid getsid setsid getgroups setgroups
	uname sethostname setdomainname getrlimit setrlimit getrusage umask prctl getcpu gettimeofday
	settimeofday adjtimex getpid getppid getuid geteuid getgid getegid gettid sysinfo
	mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd
	semget semctl semtimedop semop shmget shmctl shmat shmdt socket socketpair
	bind listen accept connect getsockname getpeername sendto recvfrom setsockopt getsockopt
	shutdown sendmsg recvmsg readahead brk munmap mremap add_key request_key keyctl
	clone execve mmap fadvise64 swapon swapoff mprotect msync mlock munlock
	mlockall munlockall mincore madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages move_pages
	rt_tgsigqueueinfo perf_event_open accept4 recvmmsg - - - - - -
	- - - - - - - - - -
	wait4 prlimit64 fanotify_init fanotify_mark name_to_handle_at open_by_handle_at clock_adjtime syncfs setns sendmmsg
	process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create
	bpf execveat userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc
	pkey_free statx io_pgetevents rseq kexec_file_load`))

func withCommonCalls(own []string) []string {
	const firstCommon = 424
	return slices.Concat(own, slices.Repeat([]string{"-"}, firstCommon-len(own)), armCallNames[firstCommon:])
}

func (*aarch64ABI) adaptCalls(*Machine, map[string]handler)            {}
func (*aarch64ABI) callBeyondTable(*Machine, uint32, arguments) result { return enosys }

// statusWords lays out a struct stat.
func (abi *aarch64ABI) statusWords(s status) []uint32 {
	longs, modified := abi.user.longs, s.Modified
	return slices.Concat(
		longs(long(s.volume), long(s.number)),
		[]uint32{s.mode, s.Links, guestUser, guestUser},
		longs(long(s.major<<8|s.minor), 0, long(s.Size), pageSize, long(s.blocks())),
		longs(long(s.Accessed.Seconds), long(s.Accessed.Nanoseconds)),
		slices.Repeat(longs(long(modified.Seconds), long(modified.Nanoseconds)), 2), // and when it was changed
		quad(0),
	)
}
