"""Runs the command that is the test's first argument."""

import contextlib
import json
import os
import subprocess
import sys
import threading


@contextlib.contextmanager
def serving(*arguments, **environment):
    command = [sys.argv[1], *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | environment) as process:
        try:
            records = (json.loads(line) for line in process.stderr)
            port = next(records)["address"].rpartition(":")[2]
            next(record for record in records if record["msg"] == "ready")
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield f"127.0.0.1:{port}"
        finally:
            process.terminate()
        assert process.wait() == 0
