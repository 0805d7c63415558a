#!/usr/bin/env python3
"""write_database.py nsight|nvprof FILE: writes such a database from the rows on stdin.

A row is a table's name and COLUMN=VALUE words, and tables have just the columns that are named.
~ stands for CUPTI_ACTIVITY_KIND_. Times are milliseconds, an id 7.8 is thread 8 of process 7, and
texts go into the table of strings where the tool has them there. The word x9+2 makes nine rows that
are 2 ms apart, with rising ids. path='f@app < main@app' gives a row of Nsight's its call path.
"""
import collections
import shlex
import sqlite3
import sys

TIMES = {"start", "end", "timestamp"}
RISING = {"id", "correlationId", "callchainId"}
STRINGS = {"nameId", "textId", "demangledName", "funcName", "srcFile", "varName", "symbol",
           "module"}
NVPROF_STRINGS = STRINGS | {"name", "domain", "fileName"}
CHAINS = {"COMPOSITE_EVENTS": ("SAMPLING_CALLCHAINS", "id"),
          "OSRT_API": ("OSRT_CALLCHAINS", "callchainId"),
          "CUPTI_ACTIVITY_KIND_RUNTIME": ("CUDA_CALLCHAINS", "callchainId")}
NVPROF_EPOCH = 1_500_000_000 * 10**9

is_nsight = sys.argv[1] == "nsight"
tables = collections.defaultdict(list)
strings = collections.defaultdict(dict)


def string_id(table, text):
    home = "StringIds"
    if not is_nsight:
        home = "profStringTable" if table.startswith("coll") else "StringTable"
    return strings[home].setdefault(text, len(strings[home]) + 1)


def convert(table, column, text, copy, step):
    if text == "NULL":
        return None
    if column in TIMES:
        return round((float(text) + copy * step) * 1e6) + (0 if is_nsight else NVPROF_EPOCH)
    if column in ("globalTid", "globalPid"):
        process, _, thread = text.partition(".")
        return 1 << 48 | int(process) << 24 | int(thread or 0)
    if column == "objectId":
        return b"".join(int(part).to_bytes(4, "little") for part in text.split("."))
    if column in (STRINGS if is_nsight else NVPROF_STRINGS):
        return string_id(table, text)
    if column == "time":
        return round((float(text) + copy * step) * 1e3)
    try:
        return int(text) + (copy if column in RISING else 0)
    except ValueError:
        return text


def add_path(table, row, path):
    chains, key = CHAINS[table]
    number = len(tables[table]) + 1
    row.setdefault(key, number)
    for depth, frame in enumerate(path.split(" < ")):
        symbol, _, module = frame.partition("@")
        tables[chains].append({"id": number, "stackDepth": depth,
                               "symbol": string_id(table, symbol),
                               "module": string_id(table, module or symbol)})


def add_rows(words):
    table = words[0].replace("~", "CUPTI_ACTIVITY_KIND_")
    fields = dict(word.split("=", 1) for word in words[1:] if "=" in word)
    count, step = next((word[1:].split("+") for word in words[1:] if "=" not in word), (1, 0))
    path = fields.pop("path", None)
    for copy in range(int(count)):
        row = {column: convert(table, column, text, copy, float(step))
               for column, text in fields.items()}
        if path:
            add_path(table, row, path)
        tables[table].append(row)


def main():
    for line in sys.stdin:
        if words := shlex.split(line, comments=True):
            add_rows(words)
    string_id("", "")
    if not is_nsight:
        tables["Version"].append({"version": 12})
    for table, texts in strings.items():
        key = "_id_" if table == "StringTable" else "id"
        tables[table] = [{key: number, "value": text} for text, number in texts.items()]
    with sqlite3.connect(sys.argv[2]) as database:
        for table, rows in tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            database.execute(f"CREATE TABLE {table} ({', '.join(f'[{c}]' for c in columns)})")
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                                 [[row.get(column) for column in columns] for row in rows])


main()
