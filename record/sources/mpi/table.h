/*
 * Every MPI function that is wrapped. Define CALL(name, shape, role, operation, flags, signature)
 * and expand MPI_CALLS. A signature has one letter for each argument:
 *
 *   b  send buffer       n  count      N  counts     t  type       T  types
 *   B  receive buffer    m  count      M  counts     u  type       U  types
 *   d  destination, target or root     g  its tag    o  source     p  partitions
 *   c  communicator      C  points to one            h  points to a matched message
 *   r  new request       q  requests, n of them or one
 *   s  status            S  statuses   f  flag       i  index      I  indices    k  their number
 *   x  command to spawn  a  its arguments, with n processes and the info i    w  who spawns
 *   _  anything else
 */
#ifndef ACCPROF_MPI_TABLE_H
#define ACCPROF_MPI_TABLE_H

/* clang-format off */

/* A call, and its form with large counts. */
#define COUNTED(name, shape, role, operation, flags, signature) \
	CALL(name, shape, role, operation, flags, signature) \
	CALL(name##_c, shape, role, operation, (flags) | CALL_LARGE, signature)

#define CONTROL(name, shape, signature) CALL(name, shape, OTHER, NONE, 0, signature)
#define POINT(name, shape, flags, signature) \
	CALL(name, shape, POINT_TO_POINT, NONE, flags, signature)
#define TRANSFER(name, flags, signature) \
	COUNTED(name, transfer, POINT_TO_POINT, NONE, flags, signature)

#define SEND(blocking, immediate) \
	TRANSFER(blocking, 0, "_ntdgc") \
	TRANSFER(immediate, 0, "_ntdgcr") \
	TRANSFER(blocking##_init, CALL_PERSISTENT, "_ntdgcr")

#define FORMS(blocking, immediate, role, operation, flags, signature) \
	COUNTED(blocking, collective, role, operation, flags, signature) \
	COUNTED(immediate, collective, role, operation, flags, signature "r") \
	COUNTED(blocking##_init, collective, role, operation, (flags) | CALL_PERSISTENT, \
	        signature "_r")
#define COLLECTIVE(blocking, immediate, role, operation, signature) \
	FORMS(blocking, immediate, role, operation, 0, signature)
#define NEIGHBOUR(name, operation, signature) \
	FORMS(Neighbor_##name, Ineighbor_##name, COLLECTIVE, operation, CALL_NEIGHBOURS, signature)

#define WINDOW(name, flags, signature) CALL(Win_##name, timed, ONE_SIDED, NONE, flags, signature)
#define NEW_WINDOW(name, signature) COUNTED(Win_##name, timed, ONE_SIDED, NONE, 0, signature)
#define ONE_SIDED(name, with_request, signature) \
	COUNTED(name, access, ONE_SIDED, NONE, 0, signature) \
	COUNTED(with_request, access, ONE_SIDED, NONE, 0, signature "_")

#define FILE_CONTROL(name, signature) CALL(File_##name, timed, FILE, NONE, 0, signature)
#define FILE_DATA(name, signature) COUNTED(File_##name, access, FILE, NONE, 0, signature)
#define FILE_ACCESS(verb) \
	FILE_DATA(verb, "__nts") \
	FILE_DATA(verb##_all, "__nts") \
	FILE_DATA(verb##_shared, "__nts") \
	FILE_DATA(verb##_ordered, "__nts") \
	FILE_DATA(verb##_at, "___nts") \
	FILE_DATA(verb##_at_all, "___nts") \
	FILE_DATA(i##verb, "__nt_") \
	FILE_DATA(i##verb##_all, "__nt_") \
	FILE_DATA(i##verb##_shared, "__nt_") \
	FILE_DATA(i##verb##_at, "___nt_") \
	FILE_DATA(i##verb##_at_all, "___nt_") \
	FILE_DATA(verb##_all_begin, "__nt") \
	FILE_DATA(verb##_ordered_begin, "__nt") \
	FILE_DATA(verb##_at_all_begin, "___nt") \
	FILE_CONTROL(verb##_all_end, "___") \
	FILE_CONTROL(verb##_ordered_end, "___") \
	FILE_CONTROL(verb##_at_all_end, "___")

#define MPI_CALLS MPI_INLINED_CALLS MPI_OTHER_CALLS

/* Each of these has INLINED_WRAPPERS in the file of its shape. */
#define MPI_INLINED_CALLS \
	POINT(Send, transfer, 0, "_ntdgc") \
	POINT(Recv, transfer, 0, "___o_cs") \
	POINT(Isend, transfer, 0, "_ntdgcr") \
	POINT(Irecv, transfer, 0, "___o_cr") \
	POINT(Sendrecv, transfer, 0, "_ntdg___o_cs") \
	POINT(Wait, complete, 0, "qs") \
	POINT(Waitall, complete, 0, "nqS") \
	CALL(Allreduce, collective, ALL_TO_ALL, ALLREDUCE, 0, "__nt_c")

#define MPI_OTHER_CALLS \
	CONTROL(Init, init, "__") \
	CONTROL(Init_thread, init, "____") \
	CONTROL(Finalize, timed, "") \
	CONTROL(Abort, abort, "_n") \
	COUNTED(Buffer_detach, timed, OTHER, NONE, 0, "__") \
	\
	POINT(Send_c, transfer, CALL_LARGE, "_ntdgc") \
	POINT(Isend_c, transfer, CALL_LARGE, "_ntdgcr") \
	TRANSFER(Send_init, CALL_PERSISTENT, "_ntdgcr") \
	SEND(Bsend, Ibsend) \
	SEND(Ssend, Issend) \
	SEND(Rsend, Irsend) \
	POINT(Recv_c, transfer, CALL_LARGE, "___o_cs") \
	POINT(Irecv_c, transfer, CALL_LARGE, "___o_cr") \
	TRANSFER(Recv_init, CALL_PERSISTENT, "___o_cr") \
	POINT(Sendrecv_c, transfer, CALL_LARGE, "_ntdg___o_cs") \
	TRANSFER(Sendrecv_replace, 0, "_ntdgo_cs") \
	TRANSFER(Isendrecv, 0, "_ntdg___o_cr") \
	TRANSFER(Isendrecv_replace, 0, "_ntdgo_cr") \
	POINT(Psend_init, transfer, CALL_PERSISTENT | CALL_LARGE, "_pntdgc_r") \
	POINT(Precv_init, transfer, CALL_PERSISTENT | CALL_LARGE, "____o_c_r") \
	POINT(Pready, timed, 0, "__") \
	POINT(Pready_range, timed, 0, "___") \
	POINT(Pready_list, timed, 0, "___") \
	POINT(Parrived, timed, CALL_POLL, "__f") \
	POINT(Probe, timed, 0, "____") \
	POINT(Iprobe, timed, CALL_POLL, "___f_") \
	POINT(Mprobe, match, 0, "o_ch_") \
	POINT(Improbe, match, CALL_POLL, "o_cfh_") \
	COUNTED(Mrecv, matched, POINT_TO_POINT, NONE, 0, "___hs") \
	COUNTED(Imrecv, matched, POINT_TO_POINT, NONE, 0, "___hr") \
	\
	POINT(Start, start, 0, "q") \
	POINT(Startall, start, 0, "nq") \
	POINT(Waitany, complete, 0, "nqis") \
	POINT(Waitsome, complete, 0, "nqkIS") \
	POINT(Test, complete, CALL_POLL, "qfs") \
	POINT(Testall, complete, CALL_POLL, "nqfS") \
	POINT(Testany, complete, CALL_POLL, "nqifs") \
	POINT(Testsome, complete, CALL_POLL, "nqkIS") \
	POINT(Request_get_status, timed, CALL_POLL, "_f_") \
	POINT(Cancel, cancel, 0, "_") \
	POINT(Request_free, release, 0, "q") \
	\
	CALL(Barrier, collective, BARRIER, BARRIER, 0, "c") \
	CALL(Ibarrier, collective, BARRIER, BARRIER, 0, "cr") \
	CALL(Barrier_init, collective, BARRIER, BARRIER, CALL_PERSISTENT, "c_r") \
	COLLECTIVE(Bcast, Ibcast, ONE_TO_ALL, BCAST, "_ntdc") \
	COLLECTIVE(Scatter, Iscatter, ONE_TO_ALL, SCATTER, "_ntBmudc") \
	COLLECTIVE(Scatterv, Iscatterv, ONE_TO_ALL, SCATTERV, "_N_tBmudc") \
	COLLECTIVE(Gather, Igather, ALL_TO_ONE, GATHER, "bnt_mudc") \
	COLLECTIVE(Gatherv, Igatherv, ALL_TO_ONE, GATHERV, "bnt_M_udc") \
	COLLECTIVE(Reduce, Ireduce, ALL_TO_ONE, REDUCE, "__nt_dc") \
	CALL(Allreduce_c, collective, ALL_TO_ALL, ALLREDUCE, CALL_LARGE, "__nt_c") \
	COUNTED(Iallreduce, collective, ALL_TO_ALL, ALLREDUCE, 0, "__nt_cr") \
	COUNTED(Allreduce_init, collective, ALL_TO_ALL, ALLREDUCE, CALL_PERSISTENT, "__nt_c_r") \
	COLLECTIVE(Allgather, Iallgather, ALL_TO_ALL, ALLGATHER, "bnt_muc") \
	COLLECTIVE(Allgatherv, Iallgatherv, ALL_TO_ALL, ALLGATHERV, "bnt_M_uc") \
	COLLECTIVE(Alltoall, Ialltoall, ALL_TO_ALL, ALLTOALL, "bnt_muc") \
	COLLECTIVE(Alltoallv, Ialltoallv, ALL_TO_ALL, ALLTOALLV, "bN_t_M_uc") \
	COLLECTIVE(Alltoallw, Ialltoallw, ALL_TO_ALL, ALLTOALLW, "bN_T_M_Uc") \
	COLLECTIVE(Reduce_scatter, Ireduce_scatter, ALL_TO_ALL, REDUCE_SCATTER, "__Nt_c") \
	COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, ALL_TO_ALL, REDUCE_SCATTER_BLOCK, \
	           "__nt_c") \
	COLLECTIVE(Scan, Iscan, COLLECTIVE, SCAN, "__nt_c") \
	COLLECTIVE(Exscan, Iexscan, COLLECTIVE, EXSCAN, "__nt_c") \
	NEIGHBOUR(allgather, ALLGATHER, "_nt_muc") \
	NEIGHBOUR(allgatherv, ALLGATHERV, "_nt_M_uc") \
	NEIGHBOUR(alltoall, ALLTOALL, "_nt_muc") \
	NEIGHBOUR(alltoallv, ALLTOALLV, "_N_t_M_uc") \
	NEIGHBOUR(alltoallw, ALLTOALLW, "_N_T_M_Uc") \
	\
	/* A `c` here is a parent that all members of the new communicator share. */ \
	CONTROL(Comm_dup, construct, "cC") \
	CONTROL(Comm_dup_with_info, construct, "c_C") \
	CONTROL(Comm_idup, construct, "cCr") \
	CONTROL(Comm_idup_with_info, construct, "c_Cr") \
	CONTROL(Comm_split, construct, "c__C") \
	CONTROL(Comm_split_type, construct, "c___C") \
	CONTROL(Comm_create, construct, "c_C") \
	CONTROL(Comm_create_group, construct, "c_gC") \
	CONTROL(Comm_create_from_group, construct, "____C") \
	CONTROL(Cart_create, construct, "c____C") \
	CONTROL(Cart_sub, construct, "c_C") \
	CONTROL(Graph_create, construct, "c____C") \
	CONTROL(Dist_graph_create, construct, "c_______C") \
	CONTROL(Dist_graph_create_adjacent, construct, "c________C") \
	CONTROL(Intercomm_create, construct, "_____C") \
	CONTROL(Intercomm_create_from_groups, construct, "_______C") \
	CONTROL(Intercomm_merge, construct, "c_C") \
	CONTROL(Comm_accept, construct, "____C") \
	CONTROL(Comm_connect, construct, "____C") \
	CONTROL(Comm_join, construct, "_C") \
	CONTROL(Comm_spawn, spawn, "xanidwC_") \
	CONTROL(Comm_spawn_multiple, spawn, "kxanidwC_") \
	CONTROL(Comm_free, destroy, "C") \
	CONTROL(Comm_disconnect, destroy, "C") \
	\
	NEW_WINDOW(create, "______") \
	NEW_WINDOW(allocate, "______") \
	NEW_WINDOW(allocate_shared, "______") \
	WINDOW(create_dynamic, 0, "___") \
	WINDOW(free, 0, "_") \
	WINDOW(fence, 0, "__") \
	WINDOW(post, 0, "___") \
	WINDOW(start, 0, "___") \
	WINDOW(complete, 0, "_") \
	WINDOW(wait, 0, "_") \
	WINDOW(test, CALL_POLL, "_f") \
	WINDOW(lock, 0, "____") \
	WINDOW(lock_all, 0, "__") \
	WINDOW(unlock, 0, "__") \
	WINDOW(unlock_all, 0, "_") \
	WINDOW(flush, 0, "__") \
	WINDOW(flush_all, 0, "_") \
	WINDOW(flush_local, 0, "__") \
	WINDOW(flush_local_all, 0, "_") \
	ONE_SIDED(Put, Rput, "___d_nt_") \
	ONE_SIDED(Get, Rget, "___d_nt_") \
	ONE_SIDED(Accumulate, Raccumulate, "___d_nt__") \
	ONE_SIDED(Get_accumulate, Rget_accumulate, "______d_nt__") \
	CALL(Fetch_and_op, access, ONE_SIDED, NONE, 0, "__td___") \
	CALL(Compare_and_swap, access, ONE_SIDED, NONE, 0, "___td__") \
	\
	/* ROMIO implements these with MPI calls of its own, which the wrapper hides. */ \
	FILE_CONTROL(open, "_____") \
	FILE_CONTROL(close, "_") \
	FILE_CONTROL(delete, "__") \
	FILE_CONTROL(sync, "_") \
	FILE_CONTROL(preallocate, "__") \
	FILE_CONTROL(set_size, "__") \
	FILE_CONTROL(get_size, "__") \
	FILE_CONTROL(set_info, "__") \
	FILE_CONTROL(set_view, "______") \
	FILE_CONTROL(set_atomicity, "__") \
	FILE_CONTROL(seek, "___") \
	FILE_CONTROL(seek_shared, "___") \
	FILE_CONTROL(get_position_shared, "__") \
	FILE_ACCESS(read) \
	FILE_ACCESS(write)

/* clang-format on */

#endif
