#!/usr/bin/env python3
"""compare_with_otf2_print.py ANCHOR FLAT_JSON DUMP

Reads an Enter/Leave archive from otf2-print's text, sharing no code with accprof, and holds
`accreport flat --libraries --format json` and dump_trace's events against it.
"""
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from fractions import Fraction

anchor, flat_path, dump_path = sys.argv[1:]


def otf2_print(*options):
    text = subprocess.run(["otf2-print", *options, anchor], capture_output=True, check=True).stdout
    demangled = subprocess.check_output(["c++filt", "--no-params", "--no-verbose"], input=text)
    return demangled.decode(errors="replace").splitlines()


def field(line, name):
    return int(re.search(name + r": (\d+)", line)[1])


definitions = otf2_print("-G")
rate = next(field(line, "Ticks per Seconds") for line in definitions if line.startswith("CLOCK_P"))
streams = {line.split()[1] for line in definitions
           if line.startswith("LOCATION ") and "Type: ACCELERATOR_STREAM" in line}
events = defaultdict(list)
for line in otf2_print():
    if match := re.match(r"([A-Z_0-9]+) +(\d+) +(\d+) *(.*)", line):
        events[match[2]].append((match[1], int(match[3]), match[4]))

calls, own, totals, entries = Counter(), Counter(), Counter(), []
for location, records in events.items():
    stack, copies, previous, on = [], [], 0, True
    for kind, time, rest in records:
        if stack and on:
            if location not in streams:
                own[stack[-1]] += time - previous
            elif stack != ["!$omp barrier"]:
                totals["kernel_s"] += Fraction(time - previous, rate)
        previous = time
        if kind in ("ENTER", "LEAVE"):
            name = re.match(r'Region: "(.*)" <', rest)[1]
        if kind == "ENTER":
            stack.append(name)
            calls[name] += 1
            entries.append((time, name))
        elif kind == "LEAVE" and name in stack:
            del stack[len(stack) - 1 - stack[::-1].index(name):]
        elif kind == "MEASUREMENT_ON_OFF":
            on = rest.endswith("ON")
        elif kind in ("MPI_SEND", "MPI_ISEND", "MPI_RECV", "MPI_IRECV"):
            way = "sent" if "SEND" in kind else "received"
            totals["messages_" + way] += 1
            totals["bytes_" + way] += field(rest, "Length")
        elif kind == "MPI_COLLECTIVE_END":
            totals["collectives"] += 1
            totals["collective_bytes"] += field(rest, "Sent")
        elif kind in ("RMA_GET", "RMA_PUT") and location in streams:
            totals["bytes_to_device" if kind == "RMA_GET" else "bytes_to_host"] += field(rest, "Bytes")
            copies.append(time)
        elif kind == "RMA_OP_COMPLETE_BLOCKING" and location in streams:
            totals["copy_s"] += Fraction(time - copies.pop(0), rate)
        elif kind == "METRIC":
            totals["values"] += int(re.search(r"(\d+) Values?:", rest)[1])

problems = []


def check(what, ours, theirs, slack=0):
    if abs(ours - theirs) > slack:
        problems.append(f"{what}: accprof has {ours}, otf2-print {float(theirs)}")


# Each time stamp is rounded to a nanosecond.
rounding = 2e-9 * len(entries)
rows = json.load(open(flat_path))["routines"]
for name in calls.keys() | {row["name"] for row in rows if not row["name"].startswith(("[", "copy "))}:
    same = [row for row in rows if row["name"] == name]
    check("calls of " + name, sum(row["calls"] or 0 for row in same), calls[name])
    check("time of " + name, sum(row["wall_s"] for row in same), Fraction(own[name], rate), rounding)
for key in ("kernel_s", "copy_s", "bytes_to_device", "bytes_to_host", "messages_sent", "bytes_sent",
            "messages_received", "bytes_received", "collectives", "collective_bytes"):
    check(key, sum(row[key] or 0 for row in rows), totals[key], rounding * key.endswith("_s"))

# Event by event, which shows any slip in the clock offsets or the id mappings.
dump = [line.rstrip("\n").split("\t") for line in open(dump_path, errors="replace")]
ours = sorted((name, int(time)) for kind, _, time, name, *_ in
              (line for line in dump if line[0] == "enter") if not name.startswith("copy "))
theirs = sorted((name, Fraction(time * 10**9, rate)) for time, name in entries)
check("entries", len(ours), len(theirs))
check("metric values", sum(line[0] == "metric" for line in dump), totals["values"])
for (name, time), (_, expected) in zip(ours, theirs):
    check("an entry of " + name, time - ours[0][1], expected - theirs[0][1], 2)

print("\n".join(problems[:20]) or f"{len(entries)} entries of {len(calls)} regions agree")
sys.exit(bool(problems) or not entries)
