#ifndef FUZZ_HOST_H
#define FUZZ_HOST_H

#include "../../../runtime/cases.h"
#include "../../../runtime/hosts/host.h"
#include "../arena.h"
#include "../audit/audit.h"

// In the files outside the grants, and in the neighbours' memory.
#define SECRET "no guest may see this"

// main.c
extern uint64_t random_state;
#define BELOW(limit) random_below(&random_state, limit)
#define ONE_IN(count) (BELOW(count) == 0)
extern lfi_module *program, *library;
// Gives it grants, addresses, streams and limits, which vary.
void furnish(lfi_sandbox *sandbox);
// Checks the slot, and that neither it nor its output has the secret.
void inspect(lfi_sandbox *sandbox);
// Frees the error, which must be whole.
lfi_error_kind consume(lfi_error *error);

// tree.c
void tree_watch(void);
void tree_renew(void);
void tree_grant(lfi_sandbox *sandbox);
void tree_check(void);

// peers.c: the other ends of a guest's streams and sockets
void peers_open(bool listens);
void peers_connect(lfi_sandbox *sandbox);
// Takes what guests have sent, and sends some back.
void peers_serve(void);
void peers_close(void);

// programs.c
void fuzz_programs(void);
extern atomic_long program_calls;
extern long program_runs;
// Counts the rows of the table, and those that have never succeeded. It may name those.
int count_rows(int *missing, bool names_them);

// libraries.c
void link_library(void);
void fuzz_libraries(void);
extern long library_steps, library_returns;

#endif
