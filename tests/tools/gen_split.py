#!/usr/bin/env python3
"""gen_split.py SEED: writes a C program whose routines divide its CPU time in a known way.

The program prints "NAME 0 CPU_SECONDS" for each routine. One that keeps time measures that by its
CPU clocks. Any other reads no clock while it works, and divides its time by its loops' lengths.
"""
import random
import sys

SECONDS = 1.2
TICKS = [1000, 2000, 4000, 4000, 8000, 10000, 12000, 20000]  # microseconds that fit a kernel's tick

HEAD = r"""
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#define SECONDS(id) ({ struct timespec t; clock_gettime(id, &t); t.tv_sec + t.tv_nsec / 1e9; })
#define WALL() SECONDS(CLOCK_MONOTONIC)
#define CPU() SECONDS(CLOCK_THREAD_CPUTIME_ID)
#define CHAIN(rounds) for (long i = 0; i < (rounds); i++) x = x * 0.999 + 1

static _Atomic long nanoseconds[ROUTINES];
static volatile double sink;
"""

FREE_ROUTINE = """
__attribute__((noipa)) void part{index}(long rounds)
{{ double x = {index}; CHAIN(rounds); sink = x; }}
"""

PACED_ROUTINE = """
__attribute__((noipa)) void part{index}(double end)
{{ double x = {index}; while (WALL() < end) CHAIN(1000); sink = x; }}
"""

FREE_LIFE = """
static void *live(void *unused)
{{
    double cpu = CPU();
    for (long step = 0; step < {steps}; step++) {{ {calls} }}
    cpu = CPU() - cpu;
    {credits}
    return NULL;
}}
"""

PACED_LIFE = """
static void *live(void *unused)
{{
    double begin = WALL(), cpu;
    for (long step = 0; step < {steps}; step++) {{
        double start = {sleeps} ? WALL() : begin + step * {period};
        double next = begin + (step + 1) * {period};
        struct timespec deadline = {{ (long)next, (next - (long)next) * 1e9 }};
        {calls}
        if ({sleeps})
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    }}
    return NULL;
}}
"""

MAIN = r"""
int main(void)
{{
    for (int life = 0; life < {lives}; life++) {{
        pthread_t thread;
        pthread_create(&thread, NULL, live, NULL);
        pthread_join(thread, NULL);
    }}
    for (int i = 0; i < ROUTINES; i++)
        printf("part%d 0 %.6f\n", i, nanoseconds[i] / 1e9);
}}
"""


def free_running(shares, step, lives):
    """A round of the chain takes about 2 ns."""
    calls = "".join(f"part{i}({int(share * step * 5e8)});" for i, share in enumerate(shares))
    credits = "".join(f"nanoseconds[{i}] += (long)(cpu * {share} * 1e9);"
                      for i, share in enumerate(shares))
    steps = max(int(SECONDS / lives / step), 1)
    return FREE_ROUTINE, FREE_LIFE.format(steps=steps, calls=calls, credits=credits)


def paced(shares, period, duty):
    calls = "".join(f"cpu = CPU(); part{i}(start + {sum(shares[:i + 1]) * period * duty});"
                    f"nanoseconds[{i}] += (long)((CPU() - cpu) * 1e9);" for i in range(len(shares)))
    return PACED_ROUTINE, PACED_LIFE.format(steps=int(SECONDS / period), period=period,
                                            sleeps=int(duty < 1), calls=calls)


def program(seed):
    draw = random.Random(seed)
    weights = [draw.uniform(1, 6) for _ in range(draw.randint(2, 4))]
    shares = [weight / sum(weights) for weight in weights]
    period = draw.choice(TICKS + [draw.randint(500, 30000)] * 2) / 1e6
    kind = ["watches the clock", "sleeps", "runs freely", "has short threads"][seed % 4]
    lives = 1
    if kind == "has short threads":
        life = draw.choice([0.0007, 0.002, 0.007])
        lives = int(SECONDS / life)
        routine, life = free_running(shares, life, lives)
    elif kind == "runs freely":
        routine, life = free_running(shares, draw.uniform(0.0001, 0.03), lives)
    else:
        routine, life = paced(shares, period, draw.uniform(0.3, 0.8) if kind == "sleeps" else 1)
    return "".join([f"/* It {kind}. */\n#define ROUTINES {len(shares)}\n", HEAD,
                    *(routine.format(index=i) for i in range(len(shares))),
                    life, MAIN.format(lives=lives)])


if __name__ == "__main__":
    print(program(int(sys.argv[1])))
