"""Write the table of Hanja by their Korean readings, from the kHangul field of Unicode's Unihan database.

python tools/hanja_readings.py /usr/share/unicode/Unihan_Readings.txt.bz2 > src/transect/cells/match/hanja.tsv

Debian's `unicode-data` package has the file.
"""

import argparse
import bz2
import re
from collections import defaultdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readings", help="Unihan_Readings.txt.bz2")
    with bz2.open(parser.parse_args().readings, "rt", encoding="utf-8") as file:
        text = file.read()
    characters: defaultdict[str, str] = defaultdict(str)
    for code, readings in re.findall(r"^U\+(\w+)\tkHangul\t(.+)$", text, re.M):
        for reading in readings.split():  # such as 금:0E, where the letters name the reading's sources
            characters[reading.partition(":")[0]] += chr(int(code, 16))
    (version,) = re.findall(r"Unicode version: (\S+)", text)
    print(f"# Hanja by reading. Written by tools/hanja_readings.py from Unihan {version} (Unicode License v3).")
    for reading in sorted(characters):
        print(reading, characters[reading], sep="\t")


if __name__ == "__main__":
    main()
