"""A seeded random run as a script for write_trace, with the totals that it must give."""
import collections
import random

from views import STARTUP

RANKS = 2


class RandomRun:
    """With `tidy`, a sample precedes every call and falls in no runtime, so that a timeline can
    tell the routine and the class of all time."""

    def __init__(self, seed, tidy):
        self.random, self.tidy = random.Random(seed), tidy
        self.script, self.truth = [], collections.Counter()
        self.correlation = 0
        for rank in range(RANKS):
            self.work = []
            self.thread(rank)
            self.thread(rank)
            self.stream(rank)

    def length(self):
        return self.random.randrange(1, 400) * 1000

    def emit(self, text):
        self.script.append(f"{self.time / 1e6:.6f} {text}")

    def routines(self):
        """A path of user routines, with recursion and outlined bodies, and the innermost."""
        frames, name = ["main@1"], "main"
        for _ in range(self.random.randrange(4)):
            if self.random.random() < 0.2:
                frames.append("gomp_parallel")
            else:
                name = self.random.choice("abd")
            frames.append(f"{name}@{self.random.randrange(2, 5)}")
        return "/".join(frames), name

    def sample(self):
        path, routine = self.routines()
        below, owner, kind = self.random.choice((
            ("", routine, None), ("", routine, None), ("/libc_sin", routine, None),
            ("/lib_gemm", "lib_gemm", None), ("/lib_gemm/libc_sin", "lib_gemm", None),
            *(() if self.tidy else (
                ("/ompi_poll/libc_poll", routine, "mpi"), ("/lib_gemm/driver_spin", routine, "gpu"),
                ("/gomp_barrier", routine, "omp"), ("/ompi_poll/driver_spin", routine, "mpi")))))
        self.run_on()
        asleep = self.random.choice((0, 0, self.uncovered // 4))
        self.emit(f"sample {path}{below} {(self.uncovered - asleep) / 1e6:.6f} {asleep / 1e6:.6f}")
        self.truth[owner, kind or "cpu"] += self.uncovered - asleep
        self.truth[owner, kind or "asleep"] += asleep
        self.uncovered = 0

    def run_on(self):
        length = self.length()
        self.time += length
        self.uncovered += length

    def region(self, path, owner, kind, inner=lambda: None, attributes=""):
        self.emit(f"enter {path} {attributes}")
        for step in (inner, lambda: None):
            length = self.length()
            self.time += length
            self.truth[owner, kind] += length
            step()
        self.emit("leave")

    def queue(self, path, routine, call, work):
        self.correlation += 1
        self.work.append((self.time, f"{path}/{call}", routine, work, self.correlation))
        self.region(f"{path}/{call}", routine, "gpu", attributes=f"correlation={self.correlation}")

    def call(self):
        path, routine = self.routines()
        path += self.random.choice(("", "", "/lib_gemm"))
        compute, update = f"{path}/acc_compute", f"{path}/acc_update"
        self.random.choice((
            lambda: self.region(f"{path}/MPI_Barrier", routine, "mpi"),
            lambda: self.region(f"{path}/MPI_Barrier", routine, "mpi", lambda: self.region(
                f"{path}/MPI_Barrier/cuMemcpy", routine, "mpi")),
            lambda: self.region(compute, routine, "gpu", lambda: self.queue(
                compute, routine, "cuLaunchKernel", "kernel")),
            lambda: self.region(update, routine, "gpu", lambda: self.queue(
                update, routine, "cuMemcpyHtoD", "copy")),
            lambda: self.region(compute, routine, "gpu", lambda: self.region(
                f"{compute}/cuInit", STARTUP, "gpu")),
        ))()

    def pause(self):
        self.sample()
        self.emit("off")
        self.time += self.length()
        self.emit("on")

    def thread(self, rank):
        self.script.append(f"thread {rank}")
        self.time = self.uncovered = 0
        self.emit("on")
        for _ in range(60):
            step = self.random.choices((self.sample, self.call, self.pause), (10, 10, 1))[0]
            if step == self.call:
                (self.sample if self.tidy else self.run_on)()
            step()
        self.sample()

    def stream(self, rank):
        self.script.append(f"stream {rank}")
        self.time = 0
        for queued, cause, routine, work, correlation in sorted(self.work):
            self.time = max(self.time, queued)
            self.region(work, routine, work, attributes=f"cause={cause} correlation={correlation}")
