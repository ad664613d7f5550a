#include "show.h"
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

static char buffer[200000];

static int events(int fd) {
	struct pollfd entry = {fd, POLLIN | POLLOUT};
	poll(&entry, 1, 0);
	return entry.revents;
}

static void pipes(void) {
	int p[2], count;
	SHOW(pipe2(p, O_NONBLOCK));
	SHOW(read(p[0], buffer, 1));
	SHOW(read(p[1], buffer, 1));
	SHOW(lseek(p[0], 0, SEEK_CUR));
	SHOW(events(p[0]) << 8 | events(p[1]));
	SHOW(write(p[1], buffer, sizeof buffer));
	SHOW(write(p[1], buffer, 1));
	SHOW(events(p[0]) << 8 | events(p[1]));
	SHOW((ioctl(p[0], FIONREAD, &count), count));
	SHOW(close(p[1]));
	SHOW(events(p[0]));
	SHOW(read(p[0], buffer, sizeof buffer));
	SHOW(read(p[0], buffer, sizeof buffer));
	close(p[0]);

	pipe(p);
	IN_CHILD((close(p[0]), write(p[1], "x", 1)));
	close(p[0]);
	IN_CHILD(write(p[1], "x", 1));
	signal(SIGPIPE, SIG_IGN);
	SHOW(write(p[1], "x", 1));
	close(p[1]);

	pipe(p);
	if (fork() == 0) {
		for (int i = 0; i < sizeof buffer; i++)
			buffer[i] = i % 251;
		usleep(20000);
		_exit(writev(p[1], (struct iovec[]){{buffer, 70001}, {buffer + 70001, sizeof buffer - 70001}}, 2) != sizeof buffer);
	}
	close(p[1]);
	fd_set set;
	FD_ZERO(&set);
	FD_SET(p[0], &set);
	SHOW(select(p[0] + 1, &set, NULL, NULL, NULL));
	long total = 0, wrong = 0;
	while ((count = read(p[0], buffer, 5000)) > 0)
		for (int i = 0; i < count; i++)
			wrong += (unsigned char)buffer[i] != total++ % 251;
	wait(&count);
	SAY("%ld bytes, %ld wrong, status %d\n", total, wrong, count);
	close(p[0]);
	SHOW(select(p[0] + 1, &set, NULL, NULL, NULL));
	SHOW(select(0, NULL, NULL, NULL, &(struct timeval){0, 1000}));
	SHOW(events(p[0]));
}

static void special_files(void) {
	int s[2], fd;
	uint64_t counter = 5;
	SHOW(mkfifo("fifo", 0600));
	SHOW(open("fifo", O_WRONLY | O_NONBLOCK));
	if (fork() == 0)
		_exit(write(open("fifo", O_WRONLY), "named", 5));
	SHOW(read(fd = open("fifo", O_RDONLY), buffer, 9));
	SHOW(read(fd, buffer, 9));
	wait(NULL);

	SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, s));
	SHOW(send(s[0], "ping", 4, 0));
	SHOW(recv(s[1], buffer, 9, MSG_PEEK));
	SHOW(recv(s[1], buffer, 9, 0));
	SHOW(recv(s[0], buffer, 9, MSG_DONTWAIT));
	SHOW(shutdown(s[1], SHUT_WR));
	SHOW(recv(s[0], buffer, 9, 0));
	SHOW(send(s[1], "x", 1, MSG_NOSIGNAL));
	SHOW(send(fd, "x", 1, 0));

	SHOW(fd = eventfd(2, EFD_NONBLOCK));
	SHOW(write(fd, &counter, 8));
	SHOW((read(fd, &counter, 8), counter));
	SHOW(read(fd, &counter, 8));

	SHOW(read(open("/dev/null", O_RDONLY), buffer, 9));
	SHOW(read(open("/dev/zero", O_RDONLY), buffer, 100000) + buffer[77]);
	SHOW(read(open("/dev/urandom", O_RDONLY), buffer, 33));
	SHOW(write(open("/dev/full", O_WRONLY), buffer, 9));
	SHOW(write(open("/dev/stdout", O_WRONLY), "by name\n", 8));
	SHOW(isatty(1));
}

static void watching(void) {
	int p[2], watcher = epoll_create1(0);
	struct epoll_event event;
	pipe(p);
	SHOW(epoll_ctl(watcher, EPOLL_CTL_MOD, p[0], &event));
	SHOW(epoll_ctl(watcher, EPOLL_CTL_ADD, p[0], &(struct epoll_event){EPOLLIN, {.u32 = 7}}));
	SHOW(epoll_wait(watcher, &event, 1, 1));
	if (fork() == 0)
		_exit(usleep(1000) + write(p[1], "x", 1));
	SHOW(epoll_wait(watcher, &event, 1, -1) + event.events * 10 + event.data.u32 * 100);
	wait(NULL);
	SHOW(events(watcher));
	for (int i = 0; i < 3; i++) {
		epoll_ctl(watcher, EPOLL_CTL_MOD, p[0], &(struct epoll_event){EPOLLIN | (unsigned[]){0, EPOLLET, EPOLLONESHOT}[i]});
		SHOW(epoll_wait(watcher, &event, 1, 0));
		SHOW(epoll_wait(watcher, &event, 1, 0));
		write(p[1], "x", 1);
		SHOW(epoll_wait(watcher, &event, 1, 0));
	}
	close(p[0]);
	close(p[1]);
	close(watcher);
}

static void regular_files(void) {
	struct stat s;
	int fd = SHOW(open("data", O_RDWR | O_CREAT | O_CLOEXEC, 0640)), copy = SHOW(fcntl(fd, F_DUPFD, 40));
	SHOW(fcntl(fd, F_GETFD) * 2 + fcntl(copy, F_GETFD));
	SHOW(write(fd, "shared offset\n", 14));
	SHOW(lseek(copy, 0, SEEK_CUR));
	SHOW(sendfile(1, fd, &(off_t){7}, 100));
	SHOW(dup2(fd, fd) - fd);
	SHOW(dup3(fd, fd, 0));
	SHOW(write(fd, (void *)16, 4));
	SHOW(open((char *)16, O_RDONLY));
	SHOW(pwrite(fd, "x", 1, -1));
	SHOW(futimens(fd, (struct timespec[]){{1, 2}, {1000000000, 4}}));
#ifdef SYS_stat64
	SHOW((syscall(SYS_stat64, "data", &s), s.st_mtime + s.st_mtim.tv_nsec + s.st_size + s.st_mode));
#endif
	SHOW(access("data", X_OK));
	SHOW(mkdir("folder", 0777) || chdir("folder") || strcmp(strrchr(getcwd(buffer, 4096), '/'), "/folder"));
	SHOW(rmdir("../folder"));
	SHOW(getcwd(buffer, 4096) ? 0 : -1);
	SHOW(creat("late", 0666));
	FILE *temporary = tmpfile();
	SHOW((fputs("42", temporary), rewind(temporary), fscanf(temporary, "%d", &copy), copy));
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){20, 20});
	while (dup(0) >= 0) {
	}
	SHOW(open("/dev/null", O_RDONLY));
}

/* Writes to the console take a short way, which must notice when a number comes to mean something else. */
static void console(void) {
	int saved = dup(2), file = open("redirected", O_RDWR | O_CREAT, 0600);
	long results[] = {write(2, "console\n", 8), write(2, (void *)16, 4), write(2, "", 0), 0, 0, 0, 0};
	dup2(file, 2), results[3] = write(2, "file\n", 5);
	close(2), results[4] = write(2, "closed\n", 7);
	dup2(1, 2), results[5] = write(2, "output\n", 7);
	dup2(saved, 2), results[6] = write(2, "again\n", 6);
	for (int i = 0; i < 7; i++)
		SHOW(results[i] + 1);
	SHOW(lseek(file, 0, SEEK_CUR));
	close(saved), close(file);
}

int main(void) {
	SHOW(read(0, buffer, 4) + read(0, buffer, 100));
	console();
	pipes();
	watching();
	special_files();
	regular_files();
}
