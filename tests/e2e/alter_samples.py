"""Changes the GPU samples in a spool as a run could have: alter_samples.py hide|stop SPOOL."""
import collections
import mmap
import struct
import sys

PAGE, CHUNK_MAGIC = 4096, 0x6B6E6863
SAMPLES, ROUND = 20, 21
PC_SIZE, REPEAT_SIZE = 24, 4


def records(spool, wanted):
    """The place, length and time of each record of that kind."""
    chunk = PAGE
    while chunk < len(spool):
        magic, _, size, used = struct.unpack_from("<4I", spool, chunk)
        at = chunk + 16
        while magic == CHUNK_MAGIC and at < chunk + used:
            kind, length = struct.unpack_from("<HH", spool, at)
            if kind == wanted and length % 2 == 0:
                yield at, length, struct.unpack_from("<Q", spool, at + 8)[0]
            at += REPEAT_SIZE if length % 2 or not length else length
        chunk += size if magic == CHUNK_MAGIC else PAGE


def hide(spool):
    """Nine samples in ten lose their address, as in a function that is called through a pointer."""
    hidden = collections.Counter()
    for at, length, time in records(spool, SAMPLES):
        for word in range(at + 32, at + length, PC_SIZE):
            count, stall = divmod(struct.unpack_from("<Q", spool, word)[0], 256)
            struct.pack_into("<Q", spool, word, round(count / 10) * 256 + stall)
            hidden[time] += count - round(count / 10)
    for at, _, time in records(spool, ROUND):
        unplaced = struct.unpack_from("<Q", spool, at + 24)[0]
        struct.pack_into("<Q", spool, at + 24, unplaced + hidden[time])


def stop(spool):
    """Sampling ends with the round in which it had placed its first samples."""
    end = min(time for _, _, time in records(spool, SAMPLES))
    for at, _, time in records(spool, ROUND):
        if time > end:
            struct.pack_into("<I", spool, at + 4, 99)  # no such device


with open(sys.argv[2], "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    {"hide": hide, "stop": stop}[sys.argv[1]](mapped)
