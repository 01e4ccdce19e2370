"""Times whole processes in alternating runs. It needs os.wait4, so Linux or macOS."""

import json
import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"


def paired(first, second, rounds, folder):
    """The median cost of each command, after one run to warm the caches.

    A small process of its own starts them, because a child's peak memory begins at its parent's.
    """
    commands = [list(map(str, command)) for command in (first, second)]
    arguments = [sys.executable, "-S", __file__, json.dumps(commands * (rounds + 1))]
    costs = json.loads(subprocess.run(arguments, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)[2:]
    return [Cost(*map(statistics.median, zip(*costs[side::2], strict=True))) for side in (0, 1)]


def _run(command):
    command = [word.replace("{new}", os.urandom(4).hex()) for word in command]  # a name that no earlier round used
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = process.stderr.read().decode("utf-8", "replace")
    _, status, usage = os.wait4(process.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    # The results have failing cases, so for `score` and `run` exit 1 is the job done.
    if code != 0 and not (code in (1, 3) and {"score", "run"} & set(command)):
        sys.exit(f"{' '.join(command)} exited {code}: {said}")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    print(json.dumps([_run(command) for command in json.loads(sys.argv[1])]))
