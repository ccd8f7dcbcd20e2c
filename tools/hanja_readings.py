"""Write the table of Hanja by their Korean readings.

python tools/hanja_readings.py /usr/share/unicode/Unihan_Readings.txt.bz2 /usr/share/libhangul/hanja/hanja.txt \\
    > src/transect/cells/match/hanja.tsv

The readings come from the kHangul field of Unicode's Unihan database. It lacks many rare characters, such as those in
historical names, which libhangul supplies. Debian has both: `unicode-data` and `libhangul-data`.
"""

import argparse
import bz2
import re
from collections import defaultdict
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unihan", help="Unihan_Readings.txt.bz2")
    parser.add_argument("libhangul", type=Path, help="hanja.txt")
    options = parser.parse_args()
    with bz2.open(options.unihan, "rt", encoding="utf-8") as file:
        text = file.read()
    characters: defaultdict[str, str] = defaultdict(str)
    for code, readings in re.findall(r"^U\+(\w+)\tkHangul\t(.+)$", text, re.M):
        for reading in readings.split():  # such as 금:0E, where the letters name the reading's sources
            characters[reading.partition(":")[0]] += chr(int(code, 16))

    in_unihan = set("".join(characters.values()))
    dictionary = options.libhangul.read_text(encoding="utf-8")
    for reading, character in sorted(set(re.findall(r"^([가-힣]):([\u3400-\u9fff]):", dictionary, re.M))):
        if character not in in_unihan:
            characters[reading] += character

    (version,) = re.findall(r"Unicode version: (\S+)", text)
    print(f"# Hanja by reading. Written by tools/hanja_readings.py from Unihan {version} and libhangul: see NOTICE.")
    for reading in sorted(characters):
        print(reading, characters[reading], sep="\t")


if __name__ == "__main__":
    main()
