from pathlib import Path


def answer(question):
    with Path("asked.log").open("a") as log:
        log.write("asked\n")
    return "I do not know."
