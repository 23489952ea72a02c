"""Local workers, wherever the command is started from and however it ends."""

import multiprocessing
import os
import select
import subprocess
import sys
from pathlib import Path

from support import write

from bco_gym.runs.workers import Workers


def test_in_a_users_pool_the_work_stays_in_that_process():
    def job(answers):
        answers.put(Workers(2).map([os.getpid] * 2, seconds=1e6))

    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    (member := context.Process(target=job, args=(answers,), daemon=True)).start()
    member.join()
    assert member.exitcode == 0
    assert answers.get() == [member.pid] * 2


def test_workers_run_nothing_from_the_working_folder_and_end_with_their_parent():
    for name in ("random", "signal", "joblib"):
        write(f"{name}.py", "open('ran', 'w').close()")
    script = """
        import os, sys
        from bco_gym.runs.workers import Workers

        def look():
            os.getppid = lambda parent=os.getppid(): parent  # As on Windows.
            return os.getpid(), os.getenv("PYTHONSAFEPATH")

        seen = Workers(2).map([look] * 2, seconds=1e6)
        assert all(pid != os.getpid() and not flag for pid, flag in seen)
        assert "PYTHONSAFEPATH" not in os.environ
        print("ready", flush=True)
        sys.stdin.read()
    """
    command = [sys.executable, write("elsewhere/script.py", script)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as parent:
        ready = parent.stdout.readline()
        parent.kill()
        assert (ready, Path("ran").exists()) == (b"ready\n", False)
        # The workers hold the parent's stderr, so it ends once the last of them has.
        while True:
            assert select.select([parent.stderr], [], [], 30)[0], "A worker lives on."
            if not os.read(parent.stderr.fileno(), 4096):
                break
