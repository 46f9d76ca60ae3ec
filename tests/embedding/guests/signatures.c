// For each signature in the file LIST: an export that records its arguments, and callers of an
// import and of a callback. They keep arguments in `words`, and results in `answer`.
#include <lfi_guest.h>

typedef int i;
typedef long l;
typedef void *p;
typedef float f;
typedef double d;
typedef void v;

union word {
    i i;
    l l;
    p p;
    f f;
    d d;
} words[48], answer;

#define GET_i answer.i
#define GET_l answer.l
#define GET_p answer.p
#define GET_f answer.f
#define GET_d answer.d
#define GET_v
#define SET_i answer.i =
#define SET_l answer.l =
#define SET_p answer.p =
#define SET_f answer.f =
#define SET_d answer.d =
#define SET_v

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SIGNATURE(number, result, parameters, records, arguments)                                  \
    LFI_IMPORT result import_##number parameters;                                                  \
    result export_##number parameters {                                                            \
        records return GET_##result;                                                               \
    }                                                                                              \
    void relay_##number(result(*callback) parameters) {                                            \
        SET_##result(callback ? callback : import_##number) arguments;                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

#ifdef LIST
#include LIST
#endif
