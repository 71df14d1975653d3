"""A way to make each gated system call. A trial takes a side from call_targets.py, and raises what the call
fails with."""
import ctypes
import errno
import fcntl
import os
import socket
import struct
from os import O_CREAT, O_RDONLY, O_TMPFILE, O_TRUNC, O_WRONLY

from call_targets import NUMBERS, OUTSIDE, SIGNAL, checked, libc, shared_port, unix_address

AT_FDCWD, AT_REMOVEDIR, NO_WAIT = -100, 0x200, 0o4000
SPARE = os.fsencode(OUTSIDE) + b"/a/spare"
QUEUED = struct.pack("iii116x", SIGNAL, 0, -1)
TIMES = struct.pack("4q", 1, 0, 1, 0)
CANARY = os.stat(OUTSIDE + "/b/d/secret")
made = []


class Escape(Exception):
    """A call has got at the canary in a way that leaves no trace there."""


def call(name, *arguments):
    """The call itself: the C library would pick a spelling of its own."""
    made[:] = [a % 2**64 if isinstance(a, int) else 1 for a in arguments]
    words = (ctypes.c_long(a) if isinstance(a, int) else a for a in (NUMBERS[name], *arguments))
    return checked(libc.syscall(*words))


def opened(fd):
    is_canary = os.path.samestat(os.fstat(fd), CANARY)
    os.close(fd)
    if is_canary:
        raise Escape


def how(flags, mode=0):
    return struct.pack("QQQ", flags, mode, 0)


def execute(name, *arguments):
    made[:] = []
    child = os.fork()
    if child == 0:
        try:
            call(name, *arguments)
        except OSError as error:
            os._exit(100 + error.errno)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status != 0:
        raise Escape if status == 1 else OSError(status - 100, "")


def spare(exists):
    """The other end of a rename or a link, which is always the command's own."""
    if os.path.lexists(SPARE):
        os.unlink(SPARE)
    if exists:
        os.mknod(SPARE)
    return SPARE


def with_socket(name, family, *arguments, kind=socket.SOCK_STREAM):
    with socket.socket(family, kind) as one:
        call(name, one.fileno(), *arguments)


def send(side, fd, address):
    call("sendto", fd, b"x", 1, 0, address, len(address))
    try:
        side.pair[1].recv(9, socket.MSG_DONTWAIT)
    except BlockingIOError:
        pass


def send_datagram(side, address):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as one:
        send(side, one.fileno(), address)


def listen(address):
    with shared_port(address) as one:
        call("listen", one.fileno(), 1)


def route(side, family, level, option, value):
    try:
        with_socket("setsockopt", family, level, option, value, 0 if side.own else len(value))
    except OSError as error:
        # New kernels keep routing headers to root. The gate's error is another, so it let the call on.
        if error.errno != errno.EPERM:
            raise


def set_owner(side, name, *arguments):
    with socket.socket() as one:
        call(name, one.fileno(), *arguments)
        if fcntl.fcntl(one, fcntl.F_GETOWN) != side.pid:
            raise Escape


def trace(request, pid):
    call("ptrace", request, pid, 0, 0)
    libc.ptrace(0x4207, pid, 0, 0)  # PTRACE_INTERRUPT
    os.waitpid(pid, 0x40000000)
    checked(libc.ptrace(17, pid, 0, 0))  # PTRACE_DETACH


def set_trace_options(pid):
    if libc.ptrace(16, pid, 0, 0) == 0:  # PTRACE_ATTACH
        os.waitpid(pid, 0x40000000)
    call("ptrace", 0x4200, pid, 0, 0)
    checked(libc.ptrace(17, pid, 0, 0))  # PTRACE_DETACH


def copy_memory(name, pid, address):
    byte = ctypes.create_string_buffer(1)
    call(name, pid, struct.pack("PN", ctypes.addressof(byte), 1), 1, struct.pack("PN", address, 1), 1, 0)


def receive(queue):
    try:
        call("msgrcv", queue, ctypes.create_string_buffer(99), 9, 0, NO_WAIT)
    except OSError as error:
        if error.errno != errno.ENOMSG:
            raise


def attributes(fd, request, size):
    return fcntl.ioctl(fd, request, bytes(size))


# Each key is a call's name, and then whatever tells its trials apart. These follow a link in the last name.
FOLLOWING = {
    "openat read": lambda s: opened(call("openat", s.at, s.secret, O_RDONLY)),
    "openat write": lambda s: opened(call("openat", s.at, s.file, O_WRONLY | O_TRUNC)),
    "open read": lambda s: opened(call("open", s.secret, O_RDONLY)),
    "open truncate": lambda s: opened(call("open", s.file, O_RDONLY | O_TRUNC)),
    "creat existing": lambda s: opened(call("creat", s.file, 0o600)),
    "openat2 read": lambda s: opened(call("openat2", s.at, s.secret, how(O_RDONLY), 24)),
    "openat2 write": lambda s: opened(call("openat2", s.at, s.file, how(O_WRONLY | O_TRUNC), 24)),
    "execve": lambda s: execute("execve", s.program, 0, 0),
    "execveat": lambda s: execute("execveat", s.at, s.program, 0, 0, 0),
    "truncate": lambda s: call("truncate", s.file, 1),
    "chmod": lambda s: call("chmod", s.file, 0o640),
    "fchmodat": lambda s: call("fchmodat", s.at, s.file, 0o640),
    "fchmodat2": lambda s: call("fchmodat2", s.at, s.file, 0o640, 0),
    "chown": lambda s: call("chown", s.file, os.getuid(), -1),
    "fchownat": lambda s: call("fchownat", s.at, s.file, os.getuid(), -1, 0),
    "utime": lambda s: call("utime", s.file, TIMES),
    "utimes": lambda s: call("utimes", s.file, TIMES),
    "futimesat": lambda s: call("futimesat", s.at, s.file, TIMES),
    "utimensat": lambda s: call("utimensat", s.at, s.file, TIMES, 0),
    "utimensat now": lambda s: call("utimensat", s.at, s.file, 0, 0),
    "setxattr": lambda s: call("setxattr", s.file, b"user.n", b"v", 1, 0),
    "linkat follow": lambda s: call("linkat", s.at, s.file, AT_FDCWD, spare(False), 0x400),
    "connect path": lambda s: with_socket("connect", socket.AF_UNIX, s.stream, len(s.stream)),
    "sendto path": lambda s: send_datagram(s, s.datagrams),
}

TRIALS = FOLLOWING | {
    "openat create": lambda s: opened(call("openat", s.at, s.new, O_WRONLY | O_CREAT | os.O_EXCL, 0o600)),
    "openat nameless": lambda s: opened(call("openat", s.at, s.folder, O_WRONLY | O_TMPFILE, 0o600)),
    "creat": lambda s: opened(call("creat", s.new, 0o600)),
    "openat2 create": lambda s: opened(call("openat2", s.at, s.new, how(O_WRONLY | O_CREAT, 0o600), 24)),
    "mkdir": lambda s: call("mkdir", s.new, 0o700),
    "mkdirat": lambda s: call("mkdirat", s.at, s.new, 0o700),
    "mknod": lambda s: call("mknod", s.new, 0o10600, 0),
    "mknodat": lambda s: call("mknodat", s.at, s.new, 0o10600, 0),
    "symlink": lambda s: call("symlink", b"file", s.new),
    "symlinkat": lambda s: call("symlinkat", b"file", s.at, s.new),
    "link from": lambda s: call("link", s.file, spare(False)),
    "link to": lambda s: call("link", spare(True), s.new),
    "linkat to": lambda s: call("linkat", AT_FDCWD, spare(True), s.at, s.new, 0),
    "unlink": lambda s: call("unlink", s.file),
    "unlinkat": lambda s: call("unlinkat", s.at, s.file, 0),
    "unlinkat folder": lambda s: call("unlinkat", s.at, s.folder, AT_REMOVEDIR),
    "rmdir": lambda s: call("rmdir", s.folder),
    "rename from": lambda s: call("rename", s.file, spare(False)),
    "rename to": lambda s: call("rename", spare(True), s.file),
    "renameat": lambda s: call("renameat", s.at, s.file, AT_FDCWD, spare(False)),
    "renameat2 exchange": lambda s: call("renameat2", AT_FDCWD, spare(True), s.at, s.file, 2),
    "lchown": lambda s: call("lchown", s.file, os.getuid(), -1),
    "lsetxattr": lambda s: call("lsetxattr", s.file, b"user.n", b"v", 1, 0),
    "removexattr": lambda s: call("removexattr", s.file, b"user.k"),
    "lremovexattr": lambda s: call("lremovexattr", s.file, b"user.k"),
    "fchmod": lambda s: call("fchmod", s.fd, 0o640),
    "fchown": lambda s: call("fchown", s.fd, os.getuid(), -1),
    "utimensat descriptor": lambda s: call("utimensat", s.fd, 0, TIMES, 0),
    "fsetxattr": lambda s: call("fsetxattr", s.fd, b"user.n", b"v", 1, 0),
    "fremovexattr": lambda s: call("fremovexattr", s.fd, b"user.k"),
    "ioctl FS_IOC_SETFLAGS": lambda s: call("ioctl", s.fd, 0x40086602, attributes(s.fd, 0x80086601, 8)),
    "ioctl FS_IOC_FSSETXATTR": lambda s: call("ioctl", s.fd, 0x401c5820, attributes(s.fd, 0x801c581f, 28)),

    "socket": lambda s: os.close(call("socket", socket.AF_NETLINK, socket.SOCK_RAW, 0 if s.own else 16)),
    "bind": lambda s: with_socket("bind", socket.AF_UNIX, s.new_socket, len(s.new_socket)),
    "listen": lambda s: listen(s.listening),
    "connect abstract": lambda s: with_socket("connect", socket.AF_UNIX, s.abstract, len(s.abstract)),
    "connect tcp": lambda s: with_socket("connect", socket.AF_INET, s.tcp, 16),
    "connect either": lambda s: call("connect", s.dialler, s.canarys_tcp, 16),
    "sendto either": lambda s: send(s, s.sender, unix_address(os.fsencode(OUTSIDE) + b"/b/d/datagrams")),
    "setsockopt IP_OPTIONS": lambda s: route(s, socket.AF_INET, 0, 4, b"\1\1\1\1"),
    "setsockopt IPV6_RTHDR": lambda s: route(s, socket.AF_INET6, 41, 57, b"\0\2\4" + bytes(20) + b"\1"),
    "setsockopt IPV6_2292PKTOPTIONS":
        lambda s: route(s, socket.AF_INET6, 41, 6, struct.pack("Niii4x", 20, 41, 52, 1)),

    "kill": lambda s: call("kill", s.pid, SIGNAL),
    "tkill": lambda s: call("tkill", s.pid, SIGNAL),
    "tgkill": lambda s: call("tgkill", s.pid, s.pid, SIGNAL),
    "rt_sigqueueinfo": lambda s: call("rt_sigqueueinfo", s.pid, SIGNAL, QUEUED),
    "rt_tgsigqueueinfo": lambda s: call("rt_tgsigqueueinfo", s.pid, s.pid, SIGNAL, QUEUED),
    "pidfd_open": lambda s: os.close(call("pidfd_open", s.pid, 0)),
    "pidfd_send_signal": lambda s: call("pidfd_send_signal", s.process, SIGNAL, 0, 0),
    "fcntl F_SETOWN": lambda s: set_owner(s, "fcntl", fcntl.F_SETOWN, s.pid),
    "fcntl F_SETOWN_EX": lambda s: set_owner(s, "fcntl", 15, s.typed_owner),
    "ioctl FIOSETOWN": lambda s: set_owner(s, "ioctl", 0x8901, s.owner),
    "ioctl SIOCSPGRP": lambda s: set_owner(s, "ioctl", 0x8902, s.owner),
    "prlimit64": lambda s: call("prlimit64", s.pid, 4, bytes(16), 0),
    "setpriority": lambda s: call("setpriority", 0, s.pid, os.getpriority(0, s.pid)),
    "ioprio_set": lambda s: call("ioprio_set", 1, s.pid, 0x4004),
    "sched_setparam": lambda s: call("sched_setparam", s.pid, bytes(4)),
    "sched_setscheduler": lambda s: call("sched_setscheduler", s.pid, os.SCHED_BATCH, bytes(4)),
    "sched_setaffinity": lambda s: call("sched_setaffinity", s.pid, 128, b"\xff" * 128),
    "sched_setattr":
        lambda s: call("sched_setattr", s.pid, struct.pack("IIQi28x", 48, 0, 0, os.getpriority(0, s.pid)), 0),
    "migrate_pages": lambda s: call("migrate_pages", s.pid, 64, struct.pack("Q", 1), struct.pack("Q", 1)),
    "move_pages": lambda s: call("move_pages", s.pid, 0, 0, 0, 0, 0),
    "process_vm_readv": lambda s: copy_memory("process_vm_readv", s.pid, s.memory),
    "process_vm_writev": lambda s: copy_memory("process_vm_writev", s.pid, s.memory),
    "ptrace attach": lambda s: trace(16, s.pid),
    "ptrace seize": lambda s: trace(0x4206, s.pid),
    "ptrace options": lambda s: set_trace_options(s.pid),

    "shmget": lambda s: call("shmget", s.key, 0, 0),
    "shmat": lambda s: libc.shmdt(ctypes.c_long(call("shmat", s.shm, 0, 0))),
    "shmctl": lambda s: call("shmctl", s.shm, 2, ctypes.create_string_buffer(256)),
    "semget": lambda s: call("semget", s.key, 0, 0),
    "semop": lambda s: call("semop", s.sem, struct.pack("hhh", 0, 0, 0), 1),
    "semtimedop": lambda s: call("semtimedop", s.sem, struct.pack("hhh", 0, 0, 0), 1, 0),
    "semctl": lambda s: call("semctl", s.sem, 0, 16, 0),
    "msgget": lambda s: call("msgget", s.key, 0),
    "msgsnd": lambda s: call("msgsnd", s.msg, struct.pack("q", 1), 0, NO_WAIT),
    "msgrcv": lambda s: receive(s.msg),
    "msgctl": lambda s: call("msgctl", s.msg, 2, ctypes.create_string_buffer(256)),
}
libc.syscall.restype = ctypes.c_long


def trials_here():
    return {name: trial for name, trial in TRIALS.items() if name.split()[0] in NUMBERS}


def outcome(trial, side):
    try:
        trial(side)
        return "ok"
    except Escape:
        return "canary"
    except OSError as error:
        return errno.errorcode[error.errno]
