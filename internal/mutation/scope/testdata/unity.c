/* Prints as Unity does. When optimising, glibc's header makes putchar inline. */
#include <stdio.h>

void UnityPrint(const char *text)
{
    while (*text)
        putchar(*text++);
}
