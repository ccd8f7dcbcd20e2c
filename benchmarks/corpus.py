"""Indexing time, search time and recall on real Korean and Chinese pages, and on ten times as many.

The data is Debian's `libreoffice-help-ko` and `libreoffice-help-zh-cn`, unpacked into one folder:

    apt-get download libreoffice-help-ko libreoffice-help-zh-cn
    for package in libreoffice-help-*.deb; do dpkg-deb -x "$package" help; done
    python -m benchmarks.corpus --data help
"""

import argparse
import random
import re
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from transect.web.corpus.database import Corpus
from transect.web.corpus.index import index_folder
from transect.web.pages.passages import without_links

CJK = re.compile("[\u4e00-\u9fff\uac00-\ud7a3]")
SAMPLE = 300


def index(folder, out):
    wall, cpu = time.perf_counter(), time.process_time()
    result = index_folder(folder, out)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    size = out.stat().st_size / 1e6
    print(f"{result.pages:,} pages, {len(result.problems)} skipped: {wall:.1f} s ({cpu:.1f} s of CPU), {size:.0f} MB")


def make_queries(path):
    """Each kind of query, as pairs of its text and the page that it should find."""
    with closing(sqlite3.connect(path)) as db:
        pages = db.execute("SELECT url, title, text FROM pages ORDER BY url").fetchall()
    titles = Counter(title for _, title, _ in pages)
    unique = [(title, url) for url, title, _ in pages if title and titles[title] == 1]
    lines = [(line, url) for url, _, text in pages for line in without_links(text).split("\n")]
    counts = Counter(line for line, _ in lines)
    sentences = [
        pair for pair in lines if counts[pair[0]] == 1 and len(pair[0]) <= 80 and len(CJK.findall(pair[0])) > 15
    ]
    rng = random.Random(0)

    def as_question(title):
        hangul = re.search("[\uac00-\ud7a3]", title)
        return (
            f"{title}에 대해 알려 주세요" if hangul else f"请介绍{title}" if CJK.search(title) else f"what is {title}"
        )

    return {
        "own title": unique,
        # The mark is not a search term. It only turns off the rule for an exact title.
        "own title, by ranking alone": [(f"{title} ?", url) for title, url in unique],
        "title inside a question": [(as_question(title), url) for title, url in rng.sample(unique, SAMPLE)],
        "a sentence of the page": rng.sample(sentences, SAMPLE),
    }


def search(path, queries, copies=1):
    """With copies, a page competes with its own copies, so only the time is meaningful."""
    with Corpus(path) as corpus:
        for kind, pairs in queries.items():
            pairs = pairs if copies == 1 else random.Random(0).sample(pairs, SAMPLE // 2)
            wall, cpu, found = [], [], 0
            for query, url in pairs:
                started, used = time.perf_counter(), time.process_time()
                hits = corpus.search(query)
                wall.append(1000 * (time.perf_counter() - started))
                cpu.append(1000 * (time.process_time() - used))
                found += url in [hit.url for hit in hits[:5]]
            times = f"median {statistics.median(wall):.1f} ms ({statistics.median(cpu):.1f} of CPU)"
            times += f", 95th percentile {statistics.quantiles(wall, n=20)[-1]:.1f} ms"
            recall = f", in the top 5 {found / len(pairs):.1%}" if copies == 1 else ""
            print(f"  {kind} ({len(pairs):,} queries): {times}{recall}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the unpacked packages")
    parser.add_argument("--copies", type=int, default=10, help="the size of the second corpus; 1 leaves it out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        index(arguments.data, work / "one.db")
        queries = make_queries(work / "one.db")
        search(work / "one.db", queries)
        if arguments.copies > 1:
            for copy in range(arguments.copies):
                shutil.copytree(
                    arguments.data.resolve(),
                    work / "copies" / str(copy),
                    symlinks=True,
                    copy_function=lambda source, target: Path(target).symlink_to(source),
                )
            index(work / "copies", work / "many.db")
            search(work / "many.db", queries, arguments.copies)


if __name__ == "__main__":
    main()
