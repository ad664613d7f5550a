/* A reproducer without a case. goldrun writes one into the room at the_case. */
	.data
the_case:
	.space 0x2000
	.size the_case, . - the_case

#include "reproducer_aarch64.S"
