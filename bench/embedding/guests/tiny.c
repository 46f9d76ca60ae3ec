// As little as a request can do.
#include "guest.h"

static char message[MESSAGE_SIZE];
static uint32_t total;

void initialise(void) {
    total = 1;
}

uint32_t work(uint32_t amount) {
    return total += amount;
}

uint32_t buffer(void) {
    return (uintptr_t)message;
}

// Turns the request into capitals, and adds a digit that counts requests.
uint32_t handle(uint32_t size) {
    for (uint32_t i = 0; i < size; i++)
        message[i] = (char)(message[i] >= 'a' && message[i] <= 'z' ? message[i] - 32 : message[i]);
    message[size] = (char)('0' + total++);
    return size + 1;
}
