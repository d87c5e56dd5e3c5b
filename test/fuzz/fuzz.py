"""Fuzzes the parsers, each from its seeds, its kept inputs and what earlier runs reached."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS, write_seeds

HERE = Path(__file__).resolve().parent
# Leaks are still looked for at exit. Looking after each input is too slow.
FLAGS = ["-max_len=4096", "-timeout=20", "-detect_leaks=0", "-print_final_stats=1"]


def fuzz(target, seconds, build):
    """Prints a summary of the run, and returns whether it found nothing."""
    folder = build / "fuzz" / target
    write_seeds(target, folder / "corpus")
    if target == "checkpoint":
        command = [sys.executable, HERE / "checkpoint.py"]
    else:
        command = [build / "bin" / "amp-fuzz", f"--target={target}"]
    command += [*FLAGS, f"-max_total_time={seconds}", f"-artifact_prefix={folder}/"]
    command += [f"-dict={path}" for path in HERE.glob(f"Dictionaries/{target}.txt")]
    command += [folder / "corpus", *HERE.glob(f"Inputs/{target}")]
    log = folder / "log.txt"
    with log.open("w") as stream:
        run = subprocess.run(command, stdout=stream, stderr=stream, check=False)

    text = log.read_text(errors="replace")
    done = re.search(r"DONE +cov: (\d+).*Done (\d+) runs in (\d+) second", text, re.DOTALL)
    if run.returncode == 0 and done:
        edges, runs, time = done.groups()
        print(f"{target}: no finding in {time} s and {runs} runs, which cover {edges} edges")
        return True
    inputs = re.findall(r"Test unit written to (.*)", text)
    print(f"{target}: FAILED; see", " and ".join([str(log), *inputs]))
    return False


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("target", nargs="?", default="all", choices=["all", *SEEDS])
    parser.add_argument("seconds", nargs="?", default=600, type=int, help="for each (default: 600)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("the number of seconds must be positive")

    targets = SEEDS if arguments.target == "all" else [arguments.target]
    with ThreadPoolExecutor(int(os.environ.get("AMP_JOBS") or os.process_cpu_count())) as pool:
        passed = list(
            pool.map(lambda name: fuzz(name, arguments.seconds, arguments.build), targets)
        )
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
