#!/usr/bin/env python3
"""client.py PROGRAM [ARG...]: runs a command in the sandbox. Start the daemon first: sbxd --detach"""
import base64
import json
import os
import socket
import stat
import sys

env, uid = os.environ, os.geteuid()
usual = env["XDG_RUNTIME_DIR"] + "/sbx" if env.get("XDG_RUNTIME_DIR") else f"/tmp/sbx-{uid}"
folder = env.get("SBX_RUNTIME_DIR") or usual
status = os.lstat(folder)
if not stat.S_ISDIR(status.st_mode) or status.st_uid != uid or status.st_mode & 0o077:
    sys.exit(f"{folder} must be a directory of yours that is closed to others")
daemon = socket.socket(socket.AF_UNIX)
daemon.connect(folder + "/broker.sock")


def send(method: str, **params: object) -> None:
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    daemon.sendall(json.dumps(request).encode() + b"\n")


def wire(text: str) -> dict[str, str]:
    return {"base64": base64.b64encode(os.fsencode(text)).decode()}


send("hello", protocol=1)
for message in map(json.loads, daemon.makefile("rb")):
    params = message.get("params")
    if "error" in message:
        sys.exit(message["error"]["message"])
    elif message.get("id") == "hello":
        send("run.start", argv=[wire(word) for word in sys.argv[1:]], cwd=wire(os.getcwd()),
             env=[wire(f"{name}={value}") for name, value in env.items()])
    elif message.get("method") == "run.output":
        data, stream = params["data"], getattr(sys, params["stream"]).buffer
        stream.write(data.encode() if isinstance(data, str) else base64.b64decode(data["base64"]))
        stream.flush()
    elif message.get("method") == "run.finished":
        if params["result"]["noteworthy"]:
            print(params["result"]["notice"], file=sys.stderr)
        sys.exit(params["result"]["exitCode"])
sys.exit("the daemon has gone")
