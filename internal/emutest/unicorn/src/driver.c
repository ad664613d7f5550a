/* unicorn-driver [--bare] MODEL PROGRAM runs one of goldrun's static Linux programs in Unicorn, in user
   mode. It provides the few system calls that they make, and turns what stops Unicorn into the
   signal that Linux would send. Registers at a fault are what Unicorn's API then reports.

   Most users watch blocks, instructions and memory, which changes the code that Unicorn makes. So
   does this driver; with --bare it has only the hooks that it cannot do without. */
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"
#undef PROT_NONE
#undef SIGVTALRM
#include "layout.h"

enum { EXIT_BROKEN = 3, MAX_REGIONS = 64, MAX_PROGRAM = 1 << 20 };
#define ADDRESS_SPACE 0x80000000u

uc_engine *uc;
struct event event;

static struct architecture cpu;
static bool is_bare;
static uint8_t *memory;
static uint64_t handlers[NSIG], restorer, signal_stack_top;
static volatile sig_atomic_t tick_is_due;

void fail(const char *what, const char *why) {
	fprintf(stderr, "unicorn-driver: fatal: %s: %s\n", what, why);
	_exit(EXIT_BROKEN);
}

void check(uc_err error) {
	if (error != UC_ERR_OK) fail("Unicorn", uc_strerror(error));
}

uint64_t get(int reg) {
	uint64_t value = 0;
	check(uc_reg_read(uc, reg, &value));
	return value;
}

void set(int reg, uint64_t value) { check(uc_reg_write(uc, reg, &value)); }

/* Memory. */

uint8_t *guest(uint64_t address) { return memory + address % ADDRESS_SPACE; }

uint64_t load_word(uint64_t address, unsigned index) {
	uint64_t value = 0;
	memcpy(&value, guest(address + index * cpu.word_size), cpu.word_size);
	return value;
}

void store_word(uint64_t address, unsigned index, uint64_t value) { memcpy(guest(address + index * cpu.word_size), &value, cpu.word_size); }

/* protect is mprotect, for programs that always name a region by the same bounds. */
void protect(uint64_t address, uint64_t length, unsigned protection) {
	static uint64_t mapped[MAX_REGIONS];
	static unsigned count;
	length = (address % PAGE_SIZE + length + PAGE_SIZE - 1) & -PAGE_SIZE;
	address &= -PAGE_SIZE;
	unsigned slot = 0;
	while (slot < count && mapped[slot] != address) slot++;
	if (slot == count && protection != PROT_NONE) {
		if (count == MAX_REGIONS) fail("mprotect", "too many regions");
		mapped[count++] = address;
		check(uc_mem_map_ptr(uc, address, length, protection, guest(address)));
	} else if (protection != PROT_NONE) {
		check(uc_mem_protect(uc, address, length, protection));
	} else if (slot < count) {
		mapped[slot] = mapped[--count];
		check(uc_mem_unmap(uc, address, length));
	}
	if (address >= CODE_PAGE && address < CODE_AREA_END && protection & PROT_EXEC) check(uc_ctl_remove_cache(uc, address, address + length));
}

#define LOAD_SEGMENTS(bits) \
	do { \
		const Elf##bits##_Ehdr *header = (const void *)file; \
		const Elf##bits##_Phdr *segment = (const void *)(file + header->e_phoff); \
		for (unsigned i = 0; i < header->e_phnum; i++, segment++) { \
			if (segment->p_type != PT_LOAD) continue; \
			memcpy(guest(segment->p_vaddr), file + segment->p_offset, segment->p_filesz); \
			protect(segment->p_vaddr, segment->p_memsz, (segment->p_flags & PF_X ? PROT_RX : PROT_R) | (segment->p_flags & PF_W)); \
		} \
		return header->e_entry; \
	} while (0)

/* load opens Unicorn for a program, and returns its entry point. */
static uint64_t load(const char *path, const char *model) {
	static _Alignas(8) uint8_t file[MAX_PROGRAM];
	FILE *stream = fopen(path, "rb");
	if (!stream) fail(path, strerror(errno));
	size_t size = fread(file, 1, sizeof file, stream);
	fclose(stream);
	unsigned machine = ((const Elf32_Ehdr *)file)->e_machine;
	if (machine == EM_ARM) cpu = arm_architecture();
	if (machine == EM_AARCH64) cpu = aarch64_architecture();
	if (machine == EM_386 || machine == EM_X86_64) cpu = x86_architecture(machine == EM_X86_64 ? 8 : 4);
	if (size == sizeof file || memcmp(file, ELFMAG, SELFMAG) || !cpu.start) fail(path, "it is not one of goldrun's programs");
	cpu.start(model);
	if (cpu.word_size == 8) LOAD_SEGMENTS(64);
	LOAD_SEGMENTS(32);
}

/* Hooks. They only note why Unicorn is to stop. */

static void note(int kind) {
	if (event.kind == NOTHING) event.kind = kind;
	uc_emu_stop(uc);
}

void on_system_call(uc_engine *, void *) { note(SYSTEM_CALL); }

static void on_interrupt(uc_engine *, uint32_t number, void *) {
	if (event.kind == NOTHING) event.number = number;
	note(INTERRUPT);
}

static bool on_bad_access(uc_engine *, uc_mem_type type, uint64_t address, int, int64_t, void *) {
	if (event.kind != NOTHING) return false;
	event.kind = type == UC_MEM_FETCH_UNMAPPED || type == UC_MEM_FETCH_PROT ? BAD_FETCH : BAD_ACCESS;
	event.address = address;
	return false;
}

/* Unicorn keeps the PC and the flags exact at a fault only where there is a hook like this. */
static void on_instruction(uc_engine *, uint64_t address, uint32_t length, void *) {
	if (event.kind != NOTHING) return;
	event.instruction = address;
	event.length = length;
	if (tick_is_due) note(TICK);
}

static void on_block(uc_engine *, uint64_t, uint32_t, void *) {}
static void on_access(uc_engine *, uc_mem_type, uint64_t, int, int64_t, void *) {}

void add_hooks(void) {
	uc_hook hook;
	check(uc_hook_add(uc, &hook, UC_HOOK_INTR, on_interrupt, NULL, 1, 0));
	check(uc_hook_add(uc, &hook, UC_HOOK_MEM_INVALID, on_bad_access, NULL, 1, 0));
	check(uc_hook_add(uc, &hook, UC_HOOK_CODE, on_instruction, NULL, CODE_PAGE, CODE_AREA_END - 1));
	if (!is_bare) {
		check(uc_hook_add(uc, &hook, UC_HOOK_BLOCK, on_block, NULL, CODE_PAGE, CODE_AREA_END - 1));
		check(uc_hook_add(uc, &hook, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, on_access, NULL, ARENA_START, ARENA_END - 1));
	}
	check(uc_ctl_exits_enable(uc)); /* with none set, no address ends a run */
}

/* Linux. */

static void on_timer(int) { tick_is_due = 1; }

static long start_timer(void) {
	static const struct itimerval period = {{0, 50000}, {0, 50000}};
	sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
	return setitimer(ITIMER_VIRTUAL, &period, NULL);
}

static long map(uint64_t address, uint64_t length, unsigned protection, unsigned flags) {
	if (flags & MAP_SHARED && mmap(guest(address), length, PROT_RW, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) return -1;
	protect(address, length, protection);
	return address;
}

static void system_call(void) {
	uint64_t a[4];
	long result = 0;
	switch (cpu.decode_call(a)) {
	case READ: result = read(a[0], guest(a[1]), a[2]); break;
	case WRITE: result = write(a[0], guest(a[1]), a[2]); break;
	case MMAP: result = map(a[0], a[1], a[2], a[3]); break;
	case MPROTECT: protect(a[0], a[1], a[2]); break;
	case SIGACTION: handlers[a[0] % NSIG] = load_word(a[1], 0), restorer = load_word(a[1], 2); break;
	case SIGRETURN: cpu.leave_handler(signal_stack_top); return;
	case SIGALTSTACK: signal_stack_top = load_word(a[0], 0) + load_word(a[0], 2); break;
	case SETITIMER: result = start_timer(); break;
	case FORK: result = fork(); break;
	case WAIT4: result = waitpid(a[0], (int *)guest(a[1]), 0); break;
	case EXIT: _exit(a[0]);
	case DONE: break;
	case UNKNOWN: result = -1, errno = ENOSYS; break;
	}
	set(cpu.result_register, result == -1 ? -errno : result);
}

static void handle_event(void) {
	int number = event.kind == TICK ? SIGVTALRM : cpu.signal_for(&event);
	if (number == 0) return system_call();
	if (!handlers[number]) fail("the program has no handler for a signal", strsignal(number));
	if (number == SIGVTALRM) tick_is_due = 0;
	cpu.enter_handler(&(struct signal){number, event.address, handlers[number], restorer, signal_stack_top});
}

int main(int count, char **arguments) {
	if (count == 2 && strcmp(arguments[1], "--version") == 0) {
		unsigned version = uc_version(NULL, NULL);
		printf("Unicorn %u.%u.%u\n", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
		return 0;
	}
	is_bare = count > 1 && strcmp(arguments[1], "--bare") == 0;
	if (count != 3 + is_bare) fail("usage", "unicorn-driver [--bare] MODEL PROGRAM");
	arguments += is_bare;
	memory = mmap(NULL, ADDRESS_SPACE + MAX_PROGRAM, PROT_RW, MAP_PRIVATE_ZEROS, -1, 0);
	if (memory == MAP_FAILED) fail("mmap", strerror(errno));
	uint64_t entry = load(arguments[2], arguments[1]);
	protect(STACK_TOP - STACK_SIZE, STACK_SIZE, PROT_RW); /* all zeros: no arguments */
	for (uint64_t next = entry;; next = cpu.next_instruction()) {
		event = (struct event){NOTHING};
		uc_err error = uc_emu_start(uc, next, 0, 0, 0);
		if (event.kind == NOTHING && error == UC_ERR_INSN_INVALID) event.kind = INVALID;
		if (event.kind != NOTHING) handle_event();
		else check(error);
	}
}
