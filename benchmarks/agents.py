"""The agents end to end over HTTP: `python -m benchmarks.agents [--llama 135M]`.

The stand-in model and the made-up site prove mechanics and token counts, never quality. With --llama, each agent also
runs once through a real llama.cpp server.
"""

import argparse
import json

from tests.standins.agent_runs import compare_in_korean, compare_tokens, elections_runner
from tests.standins.llama import llama_server
from tests.standins.model_server import ModelServer
from tests.standins.researcher import researcher


def through_llama(size):
    runs = [("closed-book", "native"), ("react", "native"), ("react", "json"), ("ledger", "json")]
    # A real model makes up addresses, and only on a frozen web does nothing leave this machine.
    with elections_runner(2, frozen=True) as run, llama_server(size) as model:
        for system, actions in runs:
            parameters = {"max_tokens": 300, "temperature": 0}
            outcome = run(system, model, parameters, iterations=2, actions=actions, page_size=1000)
            print(f"{system}, {actions} actions: {outcome}")
            for step in outcome.answer.trace:
                print(f"    {step.turn} {step.tool} {step.error} {json.dumps(step.output[:140], ensure_ascii=False)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llama", metavar="SIZE", help="run each agent through llama.cpp with this SmolLM2, instead")
    if size := parser.parse_args().llama:
        through_llama(size)
        return
    print("A grid of 34 rows, each row's values on a page of its own")
    with elections_runner(17) as run, ModelServer(researcher) as server:
        for system in ("react", "ledger"):
            for actions in ("native", "json"):
                print(f"  {system}, {actions} actions: {run(system, server.spec(), actions=actions)}")
    for size in (1000, 11000):
        react, ledger = compare_in_korean(size)
        print(f"24 rows and 6 columns in Korean, over English pages of {size:,} characters, all opened in one turn")
        print(f"  react: {react}\n  ledger: {ledger}\n  ledger / react: {ledger.tokens / react.tokens:.3f}")
        print(
            f"  ledger's output tokens for each of the 96 attribute cells: {ledger.answer.usage.output_tokens / 96:.1f}"
        )
    for size in (1000, 3000, 6000, 11000):
        react, ledger = compare_tokens(size)
        print(f"30 iterations over pages of {size:,} characters (the same pages: {react.pages == ledger.pages})")
        print(f"  react: {react}\n  ledger: {ledger}\n  ledger / react: {ledger.tokens / react.tokens:.3f}")


if __name__ == "__main__":
    main()
