/* Finds the priority bits out as a kernel does, and passes with any number of them. */
int main(void)
{
    volatile unsigned char *priority = (volatile unsigned char *)0xe000e400;
    *priority = 0xff;
    return *priority == 0;
}
