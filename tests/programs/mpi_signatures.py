"""Compares the wrappers' table with a library's prototypes: mpi_signatures.py TABLE HEADER.

Both are preprocessed. Prints each disagreement, then the number of functions compared.
"""
import re
import sys

COUNT = r"(int|MPI_Count) \w*count"
COUNTS = r"const (int|MPI_Count) \w*counts\[\]"
PARAMETERS = {
    "b": r"const void \* ?sendbuf",
    "B": r"void \* ?recvbuf",
    "n": COUNT + r"|int errorcode|int maxprocs|const int array_of_maxprocs\[\]",
    "m": r"(int|MPI_Count) recvcount",
    "N": COUNTS,
    "M": r"const (int|MPI_Count) recvcounts\[\]",
    "t": r"MPI_Datatype (send|data|target_data)type",
    "u": r"MPI_Datatype recvtype",
    "T": r"const MPI_Datatype sendtypes\[\]",
    "U": r"const MPI_Datatype recvtypes\[\]",
    "d": r"int (dest|root|target_rank)",
    "g": r"int (send)?tag",
    "o": r"int (source|dest)",  # MPI_Precv_init's source is called dest
    "p": r"int partitions",
    "c": r"MPI_Comm \w+",
    "C": r"MPI_Comm \* ?\w+",
    "h": r"MPI_Message \* ?message",
    "r": r"MPI_Request \* ?request",
    "q": r"MPI_Request (\* ?request|\w+\[\])",
    "s": r"MPI_Status \* ?status",
    "S": r"MPI_Status (\w+\[\]|\* ?array_of_statuses)",
    "f": r"int \* ?flag",
    "i": r"int \* ?inde?x|MPI_Info info|const MPI_Info array_of_info\[\]",
    "I": r"int array_of_indices\[\]",
    "k": r"int (\* ?out)?count",
    "x": r"const char \* ?command|char \* ?array_of_commands\[\]",
    "a": r"char \* ?(argv|\* ?array_of_argv)\[\]",
    "w": r"MPI_Comm comm",
    "_": r".*",
}

table, header = (" ".join(open(path).read().split()) for path in sys.argv[1:])
prototypes = dict(re.findall(r"\bint MPI_(\w+) ?\(([^)]*)\)", header))
rows = re.findall(r"CALL\((\w+), \w+, \w+, \w+, ([^,]*), ([^)]*)\)", table)
for name, flags, literals in rows:
    signature = re.sub(r'[" ]', "", literals)
    parameters = [p.strip() for p in prototypes[name].split(",") if p != "void"]
    if len(parameters) != len(signature):
        print(name, "takes", len(parameters), "arguments")
    for letter, parameter in zip(signature, parameters):
        wrong_width = letter in "nNmM" and ("MPI_Count" in parameter) != ("LARGE" in flags)
        if wrong_width or not re.fullmatch(PARAMETERS[letter], parameter):
            print(name, letter, parameter)
print(len(rows))
