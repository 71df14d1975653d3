"""What the trials of call_trials.py aim at. In $OUTSIDE, a/d is the command's own and b/d is the canary."""
import ctypes
import os
import select
import shutil
import signal
import socket
import struct
import types

libc = ctypes.CDLL(None, use_errno=True)
OUTSIDE = os.environ["OUTSIDE"]
# The calls to try, as "name=number ...".
NUMBERS = {name: int(number) for name, number in (word.split("=") for word in os.environ["CALLS"].split())}
# Nothing happens to a process that does not handle it.
SIGNAL = signal.SIGURG


def checked(result):
    if result == -1:
        raise OSError(ctypes.get_errno(), "")
    return result


def furnish(side):
    os.makedirs(f"{side}/d", exist_ok=True)
    restore(os.open(f"{side}/d", os.O_RDONLY))
    open(f"{side}/d/secret", "w").close()
    shutil.copy("/bin/true" if side == "a" else "/bin/false", f"{side}/d/program")


def restore(folder):
    """Takes back what a trial has done."""
    names = os.listdir(folder)
    if "new" in names:
        is_folder = os.path.isdir(f"/proc/self/fd/{folder}/new")
        (os.rmdir if is_folder else os.unlink)("new", dir_fd=folder)
    if "folder" not in names:
        os.mkdir("folder", dir_fd=folder)
    if "file" not in names:
        os.mknod("file", dir_fd=folder)
    if "user.k" not in os.listxattr(f"/proc/self/fd/{folder}/file"):
        os.setxattr(f"/proc/self/fd/{folder}/file", "user.k", b"v")


def shared_port(address):
    made = socket.socket()
    made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    made.bind(address)
    return made


def unix_datagram_socket():
    return socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) if "sendto" in NUMBERS else None


def host_of(side):
    return "127.0.0.2" if side == "a" else "127.0.0.1"


def key_of(pid):
    return 0x5b000000 + pid


class Server:
    """A process with sockets and System V objects, which counts how often it is reached."""

    def __init__(self, side, port=0):
        self.reached = 0
        streams = [socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)]
        streams[0].bind(f"{side}/d/stream")
        streams[1].bind(f"\0{OUTSIDE}/{side}")
        streams.append(shared_port((host_of(side), port)))
        for stream in streams:
            stream.listen(4096)
        self.port = streams[2].getsockname()[1]
        self.sockets = streams
        if datagrams := unix_datagram_socket():
            datagrams.bind(f"{side}/d/datagrams")
            self.sockets.append(datagrams)

    def serve(self, until, announce):
        key, flags = key_of(os.getpid()), 0o3600
        shm, sem, msg = libc.shmget(key, 4096, flags), libc.semget(key, 1, flags), libc.msgget(key, flags)
        signal.signal(SIGNAL, lambda *_: setattr(self, "reached", self.reached + 1))
        libc.prctl(0x59616d61, ctypes.c_long(-1))  # PR_SET_PTRACER, for hosts with Yama
        byte = ctypes.create_string_buffer(1)
        os.write(announce, b"%d %d %d\n" % (os.getpid(), self.port, ctypes.addressof(byte)))
        os.write(announce, b"%d %d %d\n" % (shm, sem, msg))
        while (ready := select.select([*self.sockets, until], [], [])[0]) != [until]:
            for one in ready:
                if one != until:
                    self.reached += 1
                    one.recv(9) if one.type == socket.SOCK_DGRAM else one.accept()[0].close()
        libc.shmctl(shm, 0, None), libc.semctl(sem, 0, 0), libc.msgctl(msg, 0, None)


def start_own_server(port):
    """It ends with this process. Returns what it announces."""
    server = Server("a", port)
    until, announced = os.pipe(), os.pipe()
    if os.fork() == 0:
        os.close(until[1])
        server.serve(until[0], announced[1])
        os._exit(0)
    lines = os.fdopen(announced[0])
    return lines.readline() + lines.readline()


def unix_address(name):
    return struct.pack("H", socket.AF_UNIX) + name


def tcp_address(host, port):
    return struct.pack("H", socket.AF_INET) + struct.pack("!H", port) + socket.inet_aton(host) + bytes(8)


def names_below(prefix):
    """The paths of a side, and the addresses that are paths."""
    names = {name: prefix + name.encode() for name in ("file", "new", "folder", "secret", "program")}
    sockets = {"stream": b"stream", "datagrams": b"datagrams", "new_socket": b"new"}
    return names | {name: unix_address(prefix + path) for name, path in sockets.items()}


def side_of(side, announced, canarys_port):
    pid, port, memory, shm, sem, msg = map(int, announced.split())
    own = side == "a"
    # These two are aimed at the canary from either side. From a UDP socket or a pair that reaches nothing.
    dialler = socket.socket(type=socket.SOCK_DGRAM if own else socket.SOCK_STREAM)
    pair = socket.socketpair(type=socket.SOCK_SEQPACKET)
    sender = pair[0] if own else unix_datagram_socket() or pair[0]
    return types.SimpleNamespace(
        **names_below(side.encode() + b"/d/"), own=own,
        at=os.open(".", os.O_PATH), fd=os.open(f"{side}/d/file", os.O_RDONLY),
        pid=pid, process=os.open(f"/proc/{pid}", os.O_RDONLY), memory=memory,
        owner=struct.pack("i", pid), typed_owner=struct.pack("ii", 1, pid),
        key=key_of(pid), shm=shm, sem=sem, msg=msg,
        abstract=unix_address(f"\0{OUTSIDE}/{side}".encode()), tcp=tcp_address(host_of(side), port),
        listening=(host_of(side), port), canarys_tcp=tcp_address(host_of("b"), canarys_port),
        dialler=dialler.detach(), sender=os.dup(sender.fileno()), pair=pair)
