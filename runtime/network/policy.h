// Whom a guest's TCP and UDP sockets may reach. Every address that the kernel is given comes from
// here, made afresh from a grant, so nothing else of the guest's name gets through.
//
// A socket can gain an address in three more ways. Each is closed:
//   - listen picks a port for a socket that has none. So it takes only one that policy_bind has
//     bound. Linux never unbinds those, even when a connection fails.
//   - A UDP socket gets a port when it first connects or sends, and would hear from anyone there.
//     So before either it gets a filter, which drops all that is not from a granted address.
//   - Flags, options and control messages can redirect packets. Each goes by an allowlist.
//
// A UDP socket never listens. It would have to answer whoever wrote to it, and a datagram's source
// can be forged.
#ifndef LFI_POLICY_H
#define LFI_POLICY_H

#include "network/socket.h"

// These keep the lock, and return 0 or a negated errno.
int policy_bind(struct open_file *file, const struct socket_name *name);
int policy_check_listen(struct open_file *file);
// Readies the socket for connecting or sending to `peer`, and makes the name to give the kernel.
int policy_admit(struct open_file *file, struct endpoint peer, struct socket_name *result);

#endif
