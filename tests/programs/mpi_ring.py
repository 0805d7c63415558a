"""Passes an array round a ring. mpi4py 4 asks at run time which MPI functions exist."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
sent = array("d", [world.rank] * 4096)
received = array("d", sent)
for _ in range(5):
    world.Sendrecv(sent, (world.rank + 1) % world.size, 0, received, (world.rank - 1) % world.size)
assert received[0] == (world.rank - 1) % world.size
