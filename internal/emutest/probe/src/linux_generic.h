/* The numbers of system calls that RV32 and AArch64 share. */
#define SYS_dup2 24 /* dup3, with no flags */
#define SYS_fcntl 25
#define SYS_openat 56
#define SYS_close 57
#define SYS_read 63
#define SYS_write 64
#define SYS_exit_group 94
#define SYS_setitimer 103
#define SYS_sigaltstack 132
#define SYS_rt_sigaction 134
#define SYS_rt_sigreturn 139
#define SYS_prctl 167
#define SYS_munmap 215
#define SYS_clone 220
#define SYS_mmap 222
#define SYS_mprotect 226

/* Their Linux lacks these, and system_call makes them from others. */
#define SYS_fork -1
#define SYS_open -2
