#include "real/driver/interrupt.h"

#include "base/numbers.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static atomic_int caught, doomed_group;
static const char *_Atomic last_words;

static bool say(const char *text)
{
    return write(STDERR_FILENO, text, strlen(text)) >= 0;
}

static void on_signal(int number)
{
    int saved = errno;
    if (atomic_exchange(&caught, number)) {
        const char *words = last_words;
        (void)(words && say("shardsim: interrupted again, so ") && say(words) && say("\n"));
        signal(number, SIG_DFL);
        raise(number);
    }
    pid_t group = doomed_group;
    if (group) {
        kill(-group, SIGKILL);
    }
    errno = saved;
}

static void handle_with(void (*handler)(int))
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        if (signals[i] != SIGHUP || before.sa_handler != SIG_IGN) { /* as under nohup */
            sigaction(signals[i], &action, NULL);
        }
    }
}

void interrupt_catch(void)
{
    handle_with(on_signal);
}

void interrupt_release(void)
{
    handle_with(SIG_DFL);
}

int interrupt_signal(void)
{
    return caught;
}

void interrupt_kills(pid_t group)
{
    doomed_group = group;
}

void interrupt_last_words(const char *text)
{
    last_words = text;
}

int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

int64_t wall_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / MILLISECOND_NS;
}

bool sleep_until(int64_t time_ns, struct error *error)
{
    /* In slices, as a signal wakes only one thread. */
    for (int64_t left; !caught && (left = time_ns - clock_ns()) > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = min64(left, 100 * MILLISECOND_NS)}, NULL);
    }
    return !caught || error_system(error, "interrupted");
}
