"""Time hogdet beside its peers, and print a table for each number of cores.

python benchmarks/speed.py DATA [GROUP...] [--cores N]
"""

import argparse
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from timing import best_times, readable

GROUPS = {
    "detection": ("speed_detector", "detection"),
    "ready-models": ("speed_ready", "cases"),
    "training": ("speed_detector", "training"),
    "networks": ("speed_networks", "cases"),
    "command-line": ("speed_detector", "command_line"),
    "large-jpegs": ("speed_jpeg", "cases"),
    "drop-ins": ("speed_dropins", "cases"),
    "variants": ("speed_dropins", "variant_cases"),
    "learners": ("speed_learners", "cases"),
}
SERIAL_GROUPS = ("ready-models", "variants", "learners")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    parser.add_argument("--cores", type=int, help="by default, one and then two")
    options = parser.parse_args()
    if options.cores is None:
        for cores in ("1", "2"):
            subprocess.run([sys.executable, *sys.argv, "--cores", cores], check=True)
        return

    # Pinned before any library starts its threads, so that they all inherit it.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    print(f"\n| Work, on {options.cores} cores | hogdet | Peer | Its time | Ratio | Target |")
    print("| --- " * 6 + "|")
    for group in options.groups or GROUPS:
        if options.cores > 1 and group in SERIAL_GROUPS:
            continue
        module, function = GROUPS[group]
        for name, ours, peer, theirs, target in getattr(import_module(module), function)(
            options.data, options.cores
        ):
            our_time, their_time = best_times(ours, theirs)
            ratio = their_time / our_time
            verdict = "" if target is None else f"{target:.3g}" + " MISSED" * (ratio < target)
            print(
                f"| {name} | {readable(our_time)} | {peer} | {readable(their_time)} "
                f"| {ratio:.3g} | {verdict} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
