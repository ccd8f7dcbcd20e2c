"""Grade through a real llama.cpp server that runs SmolLM2: `python -m benchmarks.llama [--size 135M]`.

It proves the protocol, not the judging: these models are far too small to judge. What is missing is installed under
~/.cache/transect-llama (or TRANSECT_LLAMA_DIR). That needs `micromamba`, unless `llama-server` is on the PATH.
"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.standins.llama import CRITERIA, SIZES, grade, llama_server, verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="360M")
    with llama_server(parser.parse_args().size) as judge, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for run in ("first run", "second run"):
            started = time.monotonic()
            code, result = grade(judge, folder)
            spent, score = result["bill"]["spent"], result["systems"][0]["metrics"].get("score")
            shown = f"{score['value']:.1%}" if score else "none"
            print(
                f"{run}: exit {code}, score {shown}, {spent['calls']} calls "
                f"and {spent['cached_calls']} from the call cache, {spent['input_tokens']} tokens in "
                f"({spent['cached_tokens']} from the server's prefix cache), {time.monotonic() - started:.0f} s"
            )
        said = verdicts(folder)
    right = sum(said.get(id) == met for id, (_, _, met) in CRITERIA.items())
    print(f"{len(said)} of {len(CRITERIA)} criteria got a verdict, {sum(said.values())} of them met; {right} are right")


if __name__ == "__main__":
    main()
