// A program to debug. Its argument says how it ends.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct node {
    int value;
    const char *name;
    struct node *next;
};

int visits;

static int twice(int number) {
    return 2 * number;
}

static int sum(const struct node *node) {
    int total = twice(node->value); // first line of sum
    visits++;                       // second line of sum
    return node->next ? total + sum(node->next) : total;
}

// One runtime call, with no frame of the C library's around it.
static long process_id(void) {
#ifdef __x86_64__
    long result = 39;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11");
#else
    register long result __asm__("x0"), number __asm__("x8") = 172;
    __asm__ volatile("svc #0" : "=r"(result) : "r"(number));
#endif
    return result; // after the call
}

static void end(const char *how, int *nowhere) {
    if (strcmp(how, "fault") == 0)
        *nowhere = 1; // the fault
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "wait") == 0) {
        fputs("waiting\n", stderr);
        pause();
    }
}

int main(int count, char **arguments) {
    struct node *last = malloc(sizeof *last), first = {1, "on the stack", last};
    *last = (struct node){20, "on the heap", NULL};
    int total = sum(&first);
    process_id();
    char line[64] = "";
    if (count > 1)
        end(arguments[1], NULL);
    else if (!fgets(line, sizeof line, stdin))
        line[0] = '\0';
    printf("total %d, input %s\n", total, line);
    free(last);
    return 3;
}
