#define PEEK(p) (*(volatile int32_t *)(p))
typedef volatile int32_t register_t32;
