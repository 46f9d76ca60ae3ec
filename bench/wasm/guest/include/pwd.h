// WASI has no users.
#ifndef WASM_PWD_H
#define WASM_PWD_H

struct passwd {
    char *pw_dir;
};
WASM_RETURNS(0, struct passwd *getpwuid(unsigned user))

#endif
