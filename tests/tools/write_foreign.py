#!/usr/bin/python3
"""write_foreign.py FOLDER < RECORDS

Writes an archive with OTF2's own Python binding, for what no stored trace has. Each line is a
record's name and its fields as Python values: a definition, or after a line `at LOCATION` an event
whose first field is its time. A text stands for its string id, and a word for OTF2's constant.
A clock of 1 GHz, a host and process 0 are defined already. A line `with NUMBER` gives the next
event an attribute of every type.
"""
import ctypes
import sys

import _otf2


class Constants(dict):
    def __missing__(self, name):
        return getattr(_otf2, name)


def string(text):
    if text not in strings:
        strings[text] = len(strings)
        _otf2.GlobalDefWriter_WriteString(definitions, strings[text], text)
    return _otf2.StringRef(strings[text])


def region(number, name, paradigm=_otf2.PARADIGM_COMPILER, role=_otf2.REGION_ROLE_FUNCTION):
    return number, name, name, "", role, paradigm, _otf2.REGION_FLAG_NONE, "", 0, 0


def location(number, kind=_otf2.LOCATION_TYPE_CPU_THREAD, process=0):
    return number, f"location {number}", kind, 0, process


def process(number, node=0):
    return number, f"process {number}", _otf2.LOCATION_GROUP_TYPE_PROCESS, node, 2**32 - 1


SHORT_FORMS = {"Region": region, "Location": location, "LocationGroup": process}
PRELUDE = ["ClockProperties 10**9, 0, 10**6, 0", "SystemTreeNode 0, 'host', 'node', NONE",
           "LocationGroup 0"]

archive = _otf2.Archive_Open(sys.argv[1], "traces", _otf2.FILEMODE_WRITE, 1 << 18, 1 << 22,
                             _otf2.SUBSTRATE_POSIX, _otf2.COMPRESSION_NONE)
flushing = _otf2.FlushCallbacks(pre_flush=lambda *_: _otf2.FLUSH, post_flush=None)
_otf2.Archive_SetFlushCallbacks(archive, flushing, None)
_otf2.Archive_SetSerialCollectiveCallbacks(archive)
_otf2.Archive_OpenEvtFiles(archive)
definitions = _otf2.Archive_GetGlobalDefWriter(archive)
strings, events, constants = {}, None, Constants(NONE=2**32 - 1, ctypes=ctypes)
attributes = _otf2.AttributeList_New()

for line in PRELUDE + [line.strip() for line in sys.stdin if line.strip()]:
    record, _, rest = line.partition(" ")
    fields = eval(f"({rest},)", {}, constants)
    if record == "at":
        events = _otf2.Archive_GetEvtWriter(archive, fields[0])
        continue
    if record == "with":
        for kind in range(_otf2.TYPE_UINT8.value, _otf2.TYPE_LOCATION_GROUP.value + 1):
            _otf2.AttributeList_AddAttribute(attributes, kind, _otf2.Type(kind),
                                             _otf2.AttributeValue(uint64=fields[0]))
        continue
    fields = SHORT_FORMS.get(record, lambda *same: same)(*fields)
    fields = [string(value) if isinstance(value, str) else value for value in fields]
    if events:
        getattr(_otf2, "EvtWriter_" + record)(events, attributes, *fields)
    else:
        getattr(_otf2, "GlobalDefWriter_Write" + record)(definitions, *fields)
_otf2.Archive_Close(archive)
