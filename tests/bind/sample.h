// A library with one of each thing that a header can hold.
#ifndef SAMPLE_H
#define SAMPLE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#ifndef SAMPLE_COUNT
#define SAMPLE_COUNT unsigned
#endif
typedef SAMPLE_COUNT count;
typedef int_fast16_t fast; // 32 bits in musl, and 64 in glibc
typedef const int constant;
enum colour { RED = -1, GREEN, BLUE };
typedef enum __attribute__((packed)) { SMALL = 0, LARGE = 200 } size_class;
__extension__ typedef enum { NEAR = 0, FAR = 1L << 40 } distance;

// Each returns its argument. sample.c defines them to leave junk in the other bits.
signed char same_schar(long bits);
unsigned short same_ushort(long bits);
bool same_bool(long bits);
fast same_fast(long bits);
size_class same_class(long bits);
enum colour same_colour(long bits);

long widen(signed char a, unsigned char b, short c, unsigned d, bool e, constant f);
distance farther(distance from);
count next(count box);
// Enough of each class to reach the stack.
double weigh(int a, double b, float c, long d, char e, double f, short g, double h, uint64_t i,
             float j, int k, double l, int m, double n, int o, double p, int q, float r, int s);
int renamed(void) __asm__("real_name");
int absent(void);
void crash(void);
void divide(long dividend, long divisor, long *quotient, long remainders[2]);
void greeting(const char **result);
// Sums arguments that are int, long, double or, for 'p', the length of a string.
double sum(const char *kinds, ...);

extern int calls;
extern const char motto[];

typedef struct node {
    char tag;
    fast weight;
    struct node *next;
    bool flag;
    __extension__ union {
        float real;
        uint32_t bits;
    };
    struct {
        short x, y;
    } corners[2];
    char name[8];
    unsigned mode : 3;
    struct timespec when;
} node;
node *node_new(void);
double node_total(const node *first);

typedef double visitor(signed char small, node *item, float scale, bool flag);
typedef void (*action)(void);
double visit(visitor *each, node *item);
void perform(action step);
void perform_again(void (*step)(void));
int (*pick_doubler(void))(int);

struct __attribute__((aligned(256))) line {
    enum colour shade;
};
typedef struct {
    char bytes[128];
} block __attribute__((aligned(128)));
void paint(struct line *line, block *spare, void (*each)(enum colour));

struct pair {
    int a, b;
};
struct pair takes_struct(int a);
long double takes_long_double(long double x);
int takes_va_list(va_list list);
__extension__ __int128 takes_int128(void);
void takes_odd_callback(void (*callback)(struct pair));
extern __thread int per_thread;
static inline int is_static(void) {
    return 1;
}

#define NEXT(x) next(x)

#endif
