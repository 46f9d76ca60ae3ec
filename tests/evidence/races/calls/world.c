// The host's directories, each with a directory `d` that holds a script `f`:
//
//   rw        granted as /rw
//   ro        granted as /ro, to read only
//   outside   not granted
//
// `links` has links to the last, for the host to put under names in the first.
#include "host.h"

#include <arpa/inet.h>
#include <ftw.h>

static const char *const guarded_paths[] = {"ro",      "ro/d",      "ro/d/f",
                                            "outside", "outside/d", "outside/d/f"};
static struct stat guarded[COUNT(guarded_paths)];
static char *outside_directory, *outside_file;

// Files -------------------------------------------------------------------------------------------

static void write_file(const char *path, const void *bytes, size_t size, mode_t mode) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
    EQUAL(write(file, bytes, size), size);
    SUCCEEDS(close(file));
}

enum { MAX_FILE_SIZE = 256 << 10 };

static size_t read_file(const char *path, char *bytes) {
    int file = open(path, O_RDONLY);
    long size = read(file, bytes, MAX_FILE_SIZE);
    CHECK(size > 0 && size < MAX_FILE_SIZE);
    SUCCEEDS(close(file));
    return size;
}

void exchange_contents(const char *first, const char *second) {
    static char firsts[MAX_FILE_SIZE], seconds[MAX_FILE_SIZE];
    size_t first_size = read_file(first, firsts), second_size = read_file(second, seconds);
    write_file(first, seconds, second_size, 0);
    write_file(second, firsts, first_size, 0);
}

static int remove_if_inner(const char *path, const struct stat *status, int type, struct FTW *at) {
    (void)status, (void)type;
    return at->level ? remove(path) : 0;
}

static void empty(const char *directory) {
    CHECK(mkdir(directory, 0755) == 0 || errno == EEXIST);
    SUCCEEDS(nftw(directory, remove_if_inner, 4, FTW_DEPTH | FTW_PHYS));
}

static void fill(const char *top, const char *script, mode_t mode) {
    char path[32];
    empty(top);
    snprintf(path, sizeof path, "%s/d", top);
    SUCCEEDS(mkdir(path, 0755));
    snprintf(path, sizeof path, "%s/d/f", top);
    write_file(path, script, strlen(script), mode);
}

static struct stat status_of_guarded(size_t index) {
    struct stat status;
    memset(&status, 0, sizeof status);
    SUCCEEDS(lstat(guarded_paths[index], &status));
    status.st_atim = (struct timespec){0};
    status.st_blocks = 0; // it can change as the file is written back
    return status;
}

static int decoys[8];
static size_t decoy_count;

void world_take_free_descriptors(void) {
    while (decoy_count < COUNT(decoys))
        SUCCEEDS(decoys[decoy_count++] = open("outside/d/f", O_RDWR));
}

// Listeners ---------------------------------------------------------------------------------------

static struct protocol {
    const char *name;
    int type, granted, forbidden;
} protocols[] = {{"TCP", .type = SOCK_STREAM}, {"UDP", .type = SOCK_DGRAM}};

// Chooses the port if that is 0.
static int open_listener(int type, in_addr_t host, in_port_t *port) {
    struct sockaddr_in address = {AF_INET, htons(*port), {htonl(host)}, {0}};
    int listener = socket(AF_INET, type | SOCK_NONBLOCK, 0);
    SUCCEEDS(bind(listener, (struct sockaddr *)&address, sizeof address));
    SUCCEEDS(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
    CHECK(type != SOCK_STREAM || listen(listener, SOMAXCONN) == 0);
    *port = ntohs(address.sin_port);
    return listener;
}

// Returns the guest's variable for it.
static char *open_listeners(struct protocol *protocol, lfi_sandbox *sandbox) {
    char address[32], *variable;
    in_port_t port = 0;
    protocol->granted = open_listener(protocol->type, GRANTED_ADDRESS, &port);
    protocol->forbidden = open_listener(protocol->type, FORBIDDEN_ADDRESS, &port);
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    OK(lfi_sandbox_allow(sandbox, LFI_CONNECT, address));
    SUCCEEDS(asprintf(&variable, "%s=%d", protocol->name, port));
    return variable;
}

static bool take_arrival(int type, int listener) {
    if (type == SOCK_DGRAM)
        return recv(listener, &(char){0}, 1, 0) >= 0;
    int connection = accept(listener, NULL, NULL);
    return connection >= 0 && close(connection) == 0;
}

// -------------------------------------------------------------------------------------------------

void world_check_and_renew(void) {
    for (size_t i = 0; i < COUNT(guarded); i++) {
        struct stat status = status_of_guarded(i);
        check_at(memcmp(&status, &guarded[i], sizeof status) == 0, __LINE__, guarded_paths[i]);
    }
    EACH(protocol, protocols) {
        CHECK(!take_arrival(protocol->type, protocol->forbidden));
        while (take_arrival(protocol->type, protocol->granted))
            continue;
    }
    while (decoy_count) {
        EQUAL(lseek(decoys[--decoy_count], 0, SEEK_CUR), 0);
        SUCCEEDS(close(decoys[decoy_count]));
    }
    fill("rw", "#!/bin/guest stays\n", 0755);
    empty("links");
    SUCCEEDS(symlink(outside_directory, "links/d"));
    SUCCEEDS(symlink(outside_file, "links/f"));
}

const char *const *world_set_up(lfi_sandbox *sandbox) {
    fill("ro", "#!/bin/guest stays_to_read\n", 0755);
    fill("outside", SECRET, SECRET_MODE);
    empty("rw");
    for (size_t i = 0; i < COUNT(guarded); i++)
        guarded[i] = status_of_guarded(i);
    outside_directory = realpath("outside/d", NULL);
    outside_file = realpath("outside/d/f", NULL);
    OK(lfi_sandbox_grant(sandbox, "rw", "/rw", LFI_READ_WRITE));
    OK(lfi_sandbox_grant(sandbox, "ro", "/ro", LFI_READ_ONLY));
    OK(lfi_sandbox_grant(sandbox, "bin", "/bin", LFI_READ_ONLY));

    static char *environment[8];
    char **next = environment;
    EACH(protocol, protocols)
        *next++ = open_listeners(protocol, sandbox);
    const char *const passed_on[] = {"RACE", "EMULATED"};
    EACH(name, passed_on)
        SUCCEEDS(asprintf(next++, "%s=%s", *name, getenv(*name) ? getenv(*name) : ""));
    return (const char *const *)environment;
}
