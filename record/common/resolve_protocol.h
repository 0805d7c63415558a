/*
 * `accrecord --resolve`: the helper that looks addresses up for a running agent.
 *
 * Each question is one packet on standard input: "ADDRESS\tCALLEE\tMODULE", with the address in
 * hexadecimal and in the module's own numbering. With a callee, the address is in a call of that
 * function; without, it is data. Each answer is one packet: "LINE\tNAME\tFILE".
 */
#ifndef ACCPROF_COMMON_RESOLVE_PROTOCOL_H
#define ACCPROF_COMMON_RESOLVE_PROTOCOL_H

#define RESOLVE_OPTION "resolve"
#define RESOLVE_MESSAGE_MAX 8192

#endif
