"""Changes the GPU samples in a spool as a run could have: alter_samples.py hide|stop SPOOL."""
import mmap
import struct
import sys

PAGE, CHUNK_MAGIC, QUICK = 4096, 0x6B6E6863, 0x8000
SAMPLES, ROUND = 20, 21
PC_SIZE = 24


def records(spool):
    chunk = PAGE
    while chunk < len(spool):
        magic, _, size, used = struct.unpack_from("<4I", spool, chunk)
        at = chunk + 16
        while magic == CHUNK_MAGIC and at < chunk + used:
            kind, length = struct.unpack_from("<HH", spool, at)
            length = 8 if kind & QUICK else length
            yield kind, at, length
            at += length
        chunk += size if magic == CHUNK_MAGIC else PAGE


def hide(spool):
    """Nine samples in ten lose their address, as in a function that is called through a pointer."""
    hidden = 0
    for kind, at, length in records(spool):
        for word in range(at + 32, at + length, PC_SIZE) if kind == SAMPLES else ():
            count, stall = divmod(struct.unpack_from("<Q", spool, word)[0], 256)
            struct.pack_into("<Q", spool, word, round(count / 10) * 256 + stall)
            hidden += count - round(count / 10)
        if kind == ROUND:
            hidden += struct.unpack_from("<Q", spool, at + 24)[0]
            struct.pack_into("<Q", spool, at + 24, hidden)
            hidden = 0


def stop(spool):
    """Sampling ends with the round in which it had placed its first samples."""
    has_samples = has_stopped = False
    for kind, at, _ in records(spool):
        if kind == ROUND and has_stopped:
            struct.pack_into("<I", spool, at + 4, 99)  # no such device
        has_samples |= kind == SAMPLES
        has_stopped |= kind == ROUND and has_samples


with open(sys.argv[2], "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    {"hide": hide, "stop": stop}[sys.argv[1]](mapped)
