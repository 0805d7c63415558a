"""random_run.py SEED FORM: simulates a random job with messages, barriers and GPU streams.

Prints a script for write_trace, and leaves truth.json. The simulation runs forwards, and each clock
carries the work that led up to it, so its critical path owes nothing to accprof's backward walk.
FORM is "recording", with samples, or "enter-leave".
"""

import collections
import json
import random
import sys

ROUTINES = ["solve", "pack", "physics", "smooth", "reduce"]
MICROSECOND = 1000
CALL = 2 * MICROSECOND


class Clock:
    def __init__(self, now=0, chain=None):
        self.now = now
        self.chain = collections.Counter(chain)

    def spend(self, routine, time):
        self.now += time
        self.chain[routine] += time

    def wait_for(self, other):
        if other.now > self.now:
            self.now, self.chain = other.now, collections.Counter(other.chain)

    def copy(self):
        return Clock(self.now, self.chain)


class Rank:
    def __init__(self, number, sampled):
        self.number, self.sampled = number, sampled
        self.clock = Clock()
        self.events = []
        self.streams = [(Clock(), []) for _ in range(2)]
        self.mpi = self.launches = 0
        self.busy = []

    def stamp(self, time):
        return f"{time / 1e6:.6f}" if self.sampled else str(time)

    def note(self, text):
        self.events.append(f"{self.stamp(self.clock.now)} {text}")

    def work(self, routine, time):
        if not self.sampled:
            self.note(f"enter {routine}")
        self.clock.spend(routine, time)
        self.note(f"sample main/{routine} {self.stamp(time)}" if self.sampled else "leave")

    def enter(self, routine, call):
        if not self.sampled:
            self.note(f"enter {routine}")
        self.note(f"enter main/{routine}/{call}" if self.sampled else f"enter {call}")
        return self.clock.copy()

    def leave(self, routine, awaited=(), last=None):
        """The call returns CALL after the last of what it awaited. Gives its length."""
        begin = self.clock.now
        for other in awaited:
            self.clock.wait_for(other)
        self.clock.spend(routine, CALL)
        if last:
            self.note(last)
        self.note("leave")
        if not self.sampled:
            self.note("leave")
        return self.clock.now - begin

    def launch(self, routine, stream, time):
        clock, events = self.streams[stream]
        self.launches += 1
        self.enter(routine, f"cuLaunchKernel correlation={self.launches}")
        self.leave(routine)
        clock.wait_for(self.clock)
        events.append(
            f"{self.stamp(clock.now)} enter kernel_{routine} correlation={self.launches} "
            f"cause={'main/' * self.sampled}{routine}/cuLaunchKernel"
        )
        self.busy.append((clock.now, clock.now + time))
        clock.spend(routine, time)
        events.append(f"{self.stamp(clock.now)} leave")

    def synchronize(self, routine):
        self.enter(routine, "cuCtxSynchronize")
        self.leave(routine, [clock for clock, _ in self.streams])


def message(sender, receiver, routine, rendezvous):
    sent = sender.enter(routine, "MPI_Send")
    sender.note(f"send {receiver.number} 0 8")
    posted = receiver.enter(routine, "MPI_Recv")
    sender.mpi += sender.leave(routine, [posted] * rendezvous)
    receiver.mpi += receiver.leave(routine, [sent], f"recv {sender.number} 0 8")


def barrier(ranks, routine, call):
    arrivals = [rank.enter(routine, call) for rank in ranks]
    for rank in ranks:
        if call == "MPI_Barrier":
            rank.note("gather")
        rank.mpi += rank.leave(routine, arrivals, "gathered 0 0 0" * (call == "MPI_Barrier"))


def simulate(ranks, dice):
    def length():
        return dice.randrange(200 * MICROSECOND, 9000 * MICROSECOND)

    for _ in range(dice.randrange(20, 400)):
        rank, routine, throw = dice.choice(ranks), dice.choice(ROUTINES), dice.random()
        other = dice.choice(ranks)
        for each in {rank.number: rank, other.number: other}.values():
            each.work(dice.choice(ROUTINES), length())
        if throw < 0.3:
            rank.launch(routine, dice.randrange(2), 3 * length())
        elif throw < 0.45:
            rank.synchronize(routine)
        elif throw < 0.85 and other is not rank:
            message(rank, other, routine, dice.random() < 0.3)
        elif throw > 0.95:
            for each in ranks:
                each.work(routine, length())
            barrier(ranks, routine, "MPI_Barrier")
    for rank in ranks:
        rank.synchronize("finish")
        rank.work("finish", length())
    barrier(ranks, "finish", "MPI_Finalize")


def union(intervals):
    total = reach = 0
    for begin, end in sorted(intervals):
        total += max(end - max(begin, reach), 0)
        reach = max(reach, end)
    return total


def main():
    dice = random.Random(int(sys.argv[1]))
    ranks = [Rank(number, sys.argv[2] == "recording") for number in range(4)]
    simulate(ranks, dice)
    print(sys.argv[2])
    for rank in ranks:
        print(f"thread {rank.number}", *rank.events, sep="\n")
        for _, events in rank.streams:
            print(f"stream {rank.number}", *events, sep="\n")
    last = ranks[0].clock
    useful = [last.now - rank.mpi for rank in ranks]
    truth = {
        "elapsed_s": last.now / 1e9,
        "path": {name: time / 1e9 for name, time in last.chain.items()},
        "efficiency": {
            "load_balance": sum(useful) / len(useful) / max(useful),
            "communication": max(useful) / last.now,
            "parallel": sum(useful) / len(useful) / last.now,
            "gpu_busy": sum(union(rank.busy) for rank in ranks) / len(ranks) / last.now,
        },
    }
    with open("truth.json", "w", encoding="utf-8") as file:
        json.dump(truth, file)


main()
