// A small HTTP server. `http STYLE PORT` answers three requests, each with its own path.
#include "network.h"

#include <sys/epoll.h>

static void *answer(void *client) {
    FILE *stream = fdopen((int)(long)client, "r");
    char line[256], path[64];
    CHECK(fgets(line, sizeof line, stream) && sscanf(line, "GET %63s", path) == 1);
    while (fgets(line, sizeof line, stream) && line[0] != '\r')
        continue;
    dprintf(fileno(stream), "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n%s\n", path);
    fclose(stream);
    return NULL;
}

// As servers do, it asks for every address.
static int start(void) {
    int listener = listening_on(name_of("0.0.0.0", strtol(command_line[2], NULL, 10)));
    puts("ready");
    fflush(stdout);
    return listener;
}

static long next_client(int listener) {
    int client = accept(listener, NULL, NULL);
    SUCCEEDS(client);
    return client;
}

enum { CLIENTS = 3 };

ROLE(forking) {
    int listener = start();
    pid_t children[CLIENTS];
    EACH(child, children) {
        long client = next_client(listener);
        *child = FORK(answer((void *)client));
        close((int)client);
    }
    EACH(child, children) {
        EQUAL(reap(*child), 0);
    }
}

ROLE(threaded) {
    int listener = start();
    pthread_t threads[CLIENTS];
    EACH(thread, threads) {
        *thread = start_thread(answer, (void *)next_client(listener));
    }
    EACH(thread, threads) {
        join_thread(*thread);
    }
}

static void watch(int poller, long descriptor) {
    struct epoll_event event = {EPOLLIN, {.u64 = descriptor}};
    SUCCEEDS(epoll_ctl(poller, EPOLL_CTL_ADD, (int)descriptor, &event));
}

ROLE(polling) {
    int listener = start(), poller = epoll_create1(0);
    watch(poller, listener);
    for (int answered = 0; answered < CLIENTS;) {
        struct epoll_event event;
        EQUAL(epoll_wait(poller, &event, 1, -1), 1);
        if ((int)event.data.u64 == listener) {
            watch(poller, next_client(listener));
        } else {
            answer((void *)event.data.u64);
            answered++;
        }
    }
}
