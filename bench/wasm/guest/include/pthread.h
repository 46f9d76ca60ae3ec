// Thread-specific data for the only thread. The key is the address of the value.
#ifndef WASM_PTHREAD_H
#define WASM_PTHREAD_H

#include <stdlib.h>

typedef void **pthread_key_t;
typedef int pthread_once_t;
#define PTHREAD_ONCE_INIT 0

#define pthread_once(once, function) (*(once) || (*(once) = 1, (function)(), 0), 0)
#define pthread_key_create(key, destructor) (!(*(key) = calloc(1, sizeof(void *))))
#define pthread_getspecific(key) (*(key))
#define pthread_setspecific(key, value) (*(key) = (value), 0)

#endif
