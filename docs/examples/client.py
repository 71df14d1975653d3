#!/usr/bin/env python3
"""client.py PROGRAM [ARG...]: runs a command in the sandbox. Start the daemon first: sbxd --detach"""
import base64
import json
import os
import pwd
import socket
import stat
import sys

env, uid = os.environ, os.geteuid()
usual = f"/tmp/sbx-{uid}"
if sys.platform == "darwin":
    usual = pwd.getpwuid(uid).pw_dir + "/.local/state/sbx-sockets"
if os.path.isdir(runtime := env.get("XDG_RUNTIME_DIR", "")) and os.stat(runtime).st_uid == uid:
    usual = runtime + "/sbx"
status = os.lstat(folder := env.get("SBX_RUNTIME_DIR") or usual)
if not stat.S_ISDIR(status.st_mode) or status.st_uid != uid or status.st_mode & 0o077:
    sys.exit(f"{folder} must be a directory of yours that is closed to others")
daemon = socket.socket(socket.AF_UNIX)
daemon.connect(folder + "/broker.sock")
run = {"argv": [*map(os.fsencode, sys.argv[1:])], "cwd": os.getcwdb(),
       "env": [b"=".join(pair) for pair in os.environb.items()]}
start = json.dumps({"jsonrpc": "2.0", "id": 2, "method": "run.start", "params": run},
                   default=lambda raw: {"base64": base64.b64encode(raw).decode()})
daemon.sendall(b'{"jsonrpc": "2.0", "id": 1, "method": "hello", "params": {"protocol": 1}}\n')
for message in map(json.loads, daemon.makefile("rb")):
    if "error" in message:
        sys.exit(message["error"]["message"])
    elif message.get("id") == 1:
        daemon.sendall(start.encode() + b"\n")
    elif message.get("method") == "run.output":
        data, stream = message["params"]["data"], getattr(sys, message["params"]["stream"]).buffer
        stream.write(data.encode() if isinstance(data, str) else base64.b64decode(data["base64"]))
        stream.flush()
    elif message.get("method") == "run.finished":
        if (result := message["params"]["result"])["noteworthy"]:
            print(result["notice"], file=sys.stderr)
        sys.exit(result["exitCode"])
sys.exit("the daemon has gone")
