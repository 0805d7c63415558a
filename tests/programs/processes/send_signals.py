"""send_signals.py CHECK: runs ./signal_log under accrecord, signals it, and checks what it got."""
import ctypes
import os
import signal
import subprocess
import sys
import time


def start(*arguments):
    job = subprocess.Popen(["accrecord", "-q", "./signal_log", *arguments], text=True,
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=os.setpgrp)
    return job, int(job.stdout.readline())


def expect(job, number, value=0):
    line = job.stdout.readline()
    assert line == f"{number} {value}\n", f"sent {number} {value}, got {line!r}"


def finish(job):
    time.sleep(0.2)
    job.stdin.close()
    assert job.stdout.read() == "" and job.wait() == 0


def state(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rsplit(") ", 1)[1][0]
    except OSError:
        return "Z"


def await_state(pid, states):
    while state(pid) not in states:
        time.sleep(0.01)


def each_once():
    job, _ = start()
    time.sleep(0.2)
    for send in (os.kill, os.killpg):
        for number in sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}):
            send(job.pid, number)
            expect(job, int(number))
    finish(job)


def queued():
    job, _ = start()
    for value in range(200):
        ctypes.CDLL(None).sigqueue(job.pid, signal.SIGRTMIN + 1, ctypes.c_long(value))
    for value in range(200):
        expect(job, signal.SIGRTMIN + 1, value)
    finish(job)


def job_control():
    job, program = start("stoppable")
    time.sleep(0.2)
    for send in (os.kill, os.killpg, lambda _, number: os.kill(program, number)):
        send(job.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        await_state(program, "T")
        send(job.pid, signal.SIGCONT)
        expect(job, int(signal.SIGCONT))
        await_state(job.pid, "RS")
    finish(job)


def overtaken():
    job, program = start("stoppable")
    time.sleep(0.2)
    os.kill(job.pid, signal.SIGCONT)
    time.sleep(0.005)
    os.killpg(job.pid, signal.SIGTSTP)
    await_state(program, "T")
    time.sleep(0.2)
    last = state(program)
    job.kill()
    assert last == "T"


def by_command_line():
    """As pkill -f does, but within this job."""
    job, _ = start()
    time.sleep(0.2)
    for word in ("accrecord", "signal_log"):
        for pid in subprocess.check_output(["pgrep", "-g", str(job.pid), "-f", word]).split():
            os.kill(int(pid), signal.SIGRTMIN)
        expect(job, int(signal.SIGRTMIN))
    finish(job)


def killed():
    job, program = start()
    job.kill()
    await_state(program, "Z")


signal.alarm(20)
globals()[sys.argv[1]]()
