// Standard input is a terminal, on which one line has been typed. The program leads its session.
#include "unix.h"

#include <sys/ioctl.h>
#include <termios.h>

static struct termios modes(void) {
    struct termios found;
    SUCCEEDS(tcgetattr(0, &found));
    return found;
}

static int toggle(tcflag_t flag, int when) {
    struct termios wanted = modes();
    wanted.c_lflag ^= flag;
    return tcsetattr(0, when, &wanted);
}

static void read_line(int terminal) {
    char line[16];
    CHECK(read(terminal, line, sizeof line) == 6 && memcmp(line, "typed\n", 6) == 0);
}

CASE(modes_change) {
    SUCCEEDS(toggle(ECHO, TCSANOW));
    SUCCEEDS(toggle(ISIG, TCSADRAIN));
    SUCCEEDS(tcdrain(0));
    read_line(0);
    SUCCEEDS(toggle(ICANON, TCSAFLUSH));
    SUCCEEDS(tcflush(0, TCIFLUSH));
    CHECK(!(modes().c_lflag & (ECHO | ISIG | ICANON)));
    SUCCEEDS(close(0));
}

ROLE(modes_are_not_given) {
    FAILS(toggle(ECHO, TCSANOW), ENOTTY);
    FAILS(tcflush(0, TCIFLUSH), ENOTTY);
    read_line(open("/dev/tty", O_RDWR));
}

SANDBOX_CASE(nothing_outlasts_the_run) {
    const int requests[] = {TIOCSTI,  TIOCLINUX, TIOCSETD, TIOCSWINSZ, TIOCEXCL,
                            TIOCCONS, TCXONC,    TIOCSBRK, TCSBRKP,    TIOCVHANGUP};
    EACH(request, requests)
        FAILS(ioctl(0, *request, &(long){0}), ENOTTY);
    FAILS(tcsendbreak(0, 0), ENOTTY);
    struct termios before = modes(), wanted = before;
    SUCCEEDS(cfsetospeed(&wanted, B0));
    SUCCEEDS(tcsetattr(0, TCSANOW, &wanted));
    EQUAL(modes().c_cflag, before.c_cflag);
}

CASE(reading_without_waiting) {
    read_line(0);
    SUCCEEDS(fcntl(0, F_SETFL, O_NONBLOCK));
    FAILS(read(0, &(char){0}, 1), EAGAIN);
}

CASE(dev_tty) {
    SUCCEEDS(dup2(open("/dev/null", O_RDONLY), 0));
    int terminal = open("/dev/tty", O_RDWR);
    read_line(terminal);
    EQUAL(tcgetpgrp(terminal), getpgrp());
    EQUAL(tcgetsid(terminal), getsid(0));
    FAILS(write(open("/dev/tty", O_RDONLY), "x", 1), EBADF);
    IN_CHILD({
        SUCCEEDS(setsid());
        FAILS(open("/dev/tty", O_RDWR), ENXIO);
        FAILS(tcgetpgrp(terminal), ENOTTY);
        FAILS(ioctl(terminal, TIOCSCTTY, 0), EPERM);
    });
    IN_CHILD({
        SUCCEEDS(ioctl(terminal, TIOCNOTTY));
        IN_CHILD(FAILS(open("/dev/tty", O_RDWR), ENXIO));
    });
}

ROLE(no_terminal) {
    SUCCEEDS(access("/dev/tty", R_OK | W_OK));
    FAILS(open("/dev/tty", O_RDWR), ENXIO);
    FAILS(tcgetpgrp(0), ENOTTY);
}

CASE(terminal_passes_to_another_session) {
    signal(SIGHUP, SIG_IGN);
    SUCCEEDS(ioctl(0, TIOCNOTTY));
    IN_CHILD({
        SUCCEEDS(setsid());
        SUCCEEDS(ioctl(0, TIOCSCTTY, 0));
        EQUAL(tcgetpgrp(0), getpid());
        EQUAL(tcgetsid(0), getpid());
    });
}

// The block, run in the background, stops with this signal, and goes on in the foreground.
#define STOPS_WITH(number, ...) finish_job(FORK(SUCCEEDS(setpgid(0, 0)); __VA_ARGS__), number)

static void finish_job(pid_t job, int number) {
    int status;
    EQUAL(waitpid(job, &status, WUNTRACED), job);
    CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == number);
    SUCCEEDS(tcsetpgrp(0, job));
    SUCCEEDS(kill(-job, SIGCONT));
    EQUAL(reap(job), 0);
    FAILS(read(0, &(char){0}, 1), EIO); // nobody could continue this group
    signal(SIGTTOU, SIG_IGN);
    SUCCEEDS(tcsetpgrp(0, getpgrp()));
    signal(SIGTTOU, SIG_DFL);
}

CASE(background_jobs) {
    IN_CHILD({
        SUCCEEDS(setpgid(0, 0));
        send_byte(0);
        signal(SIGTTIN, SIG_IGN);
        FAILS(read(0, &(char){0}, 1), EIO);
        handle(SIGTTIN, do_nothing, 0);
        FAILS(read(0, &(char){0}, 1), EINTR);
    });
    STOPS_WITH(SIGTTIN, read_line(0));
    STOPS_WITH(SIGTTOU, SUCCEEDS(tcsetpgrp(0, getpgrp())));
    STOPS_WITH(SIGTTOU, SUCCEEDS(toggle(TOSTOP, TCSANOW)));
    STOPS_WITH(SIGTTOU, send_byte(0));
    FAILS(tcsetpgrp(0, -1), EINVAL);
}
