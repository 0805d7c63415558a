#!/usr/bin/env python3
"""fuzz_imports.py SEED ROUNDS FILE[,FILE]...: runs the commands on mutations of each first file.

Changed bytes mostly test the parsers, and changed values what comes after them. A command must
succeed, with rows that add up, or end with status 1 and one line. The first file that makes one
do otherwise is left as "mutant".
"""
import json
import random
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

MUTANT = Path("mutant")
NUMBERS = [0, 1, -1, 2, 5, 7, 9, 2**20, 2**24, 2**31 - 1, 2**31, 2**32 - 1, 2**50, 2**62 - 1,
           2**62, 2**63 - 1, -2**63, 1e300, -0.5]
VIEWS = "overview", "advise", "mpi", "data", "ranges", "tree", "kernels", "regions", "html"
FORMATS = "chrome", "perfetto", "folded", "nvprof", "pgi-time", "pgi-notify"
COMMANDS = [["accreport", view] for view in VIEWS] + [["accconvert", "--to", to] for to in FORMATS]
ODD_BYTES = [b'"', b"{", b"]", b"\\", b"\0"]
ODD_JSON = [b"null", b"[]", b'""', b"NaN"]


def change_bytes(data):
    for _ in range(random.choice([1, 1, 3, 20])):
        # Most of a small database is the zeros of unused space.
        at = max(random.choices(range(len(data)), k=8), key=lambda place: data[place] != 0)
        data[at:at + 1] = random.choice([random.randbytes(1)] * 3 + ODD_BYTES)
    return data[:random.randrange(len(data))] if random.random() < 0.2 else data


def change_json_values(data):
    for _ in range(random.choice([1, 3, 10])):
        values = list(re.finditer(rb'(?<=:) ?("[^"]*"|[-0-9.]+)', data))
        target, other = random.choice(values), random.choice(values)
        data[target.start():target.end()] = random.choice(
            [other[0], str(random.choice(NUMBERS)).encode(), random.choice(ODD_JSON)])
    return data


def change_database_values():
    database = sqlite3.connect(MUTANT)
    tables = [name for name, in database.execute("SELECT name FROM sqlite_master")]
    for _ in range(random.choice([1, 3, 10])):
        table = random.choice(tables)
        cursor = database.execute(f"SELECT rowid, * FROM {table}")
        rows, columns = cursor.fetchall(), [column[0] for column in cursor.description]
        column = random.randrange(1, len(columns))
        value = random.choice([random.choice(rows)[column], random.choice(NUMBERS), None, "text"])
        database.execute(f"UPDATE OR IGNORE {table} SET [{columns[column]}] = ? WHERE rowid = ?",
                         (value, random.choice(rows)[0]))
    database.commit()
    database.close()


def mutate(original):
    data = bytearray(original)
    if random.random() < 0.3:
        MUTANT.write_bytes(change_bytes(data))
    elif data.startswith(b"SQLite"):
        MUTANT.write_bytes(data)
        change_database_values()
    else:
        MUTANT.write_bytes(change_json_values(data))


def run(command, files):
    done = subprocess.run(command + files + ["-o", "-"], capture_output=True, timeout=60)
    if done.returncode not in (0, 1) or (done.returncode and len(done.stderr.splitlines()) != 1):
        sys.exit(f"{command} ended with {done.returncode}: {done.stderr.decode(errors='replace')}")
    return None if done.returncode else done.stdout


def main():
    random.seed(int(sys.argv[1]))
    read = 0
    for names in sys.argv[3:]:
        first, *others = names.split(",")
        for _ in range(int(sys.argv[2])):
            mutate(Path(first).read_bytes())
            if output := run(["accreport", "flat", "--format", "json"], [str(MUTANT), *others]):
                flat = json.loads(output)
                total = sum(row["wall_s"] or 0 for row in flat["routines"])
                assert abs(total - (flat["run"]["thread_s"] or 0)) <= 1e-6 * (1 + total), flat
                command = random.choice(COMMANDS)
                run(command, [str(MUTANT)] + others * ("html" not in command))
                read += 1
    assert read > len(sys.argv[3:]) * int(sys.argv[2]) / 3, f"only {read} could be read"


main()
