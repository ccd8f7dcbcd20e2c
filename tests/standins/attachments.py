"""Small real files to attach, a benchmark that has them, and what a stand-in model received."""

import base64
import io
import json
import struct
import zlib

GOLD = {"key": ["Name"], "gold": [{"Name": "Goldvale", "Size": "7"}]}
RUBRIC = {"rubric": [{"id": "c1", "text": "Names Goldvale.", "weight": 1}]}


def png(shade=255, width=3):
    """A grey square. The default shade's Base64 differs between the standard and the URL-safe alphabet."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, width, 8, 0, 0, 0, 0)
    pixels = zlib.compress((b"\0" + bytes([shade]) * width) * width, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def pdf():
    import pypdfium2

    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    document.new_page(100, 100).close()
    document.save(file)
    document.close()
    return file.getvalue()


def xlsx():
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet("Towns")
        sheet.write_row(0, 0, ["Town", "Share"])
        sheet.write(1, 0, "Goldvale")
        sheet.write(1, 1, 0.25, book.add_format({"num_format": "0%"}))
    return file.getvalue()


def attached_benchmark(folder, files, *, gold=GOLD, names=None):
    """The task "with", which lists `names` (by default all the `files`), and the task "without"."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    tasks = [
        {"id": "with", "prompt": "List the towns on this map.", "attachments": names or list(files), **gold},
        {"id": "without", "prompt": "List the towns.", **gold},
    ]
    (folder / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    return folder


def files_sent(body):
    """Each file in a request's body, as (media type, bytes), in any vendor's form."""
    if isinstance(body, str) and body.startswith("data:"):
        media_type, _, data = body.removeprefix("data:").partition(";base64,")
        return [(media_type, base64.b64decode(data, validate=True))]
    if isinstance(body, dict) and "data" in body:
        media_type = body.get("media_type") or body.get("mime_type") or body["mimeType"]
        return [(media_type, base64.urlsafe_b64decode(body["data"]))]
    values = body.values() if isinstance(body, dict) else body if isinstance(body, list) else ()
    return [file for value in values for file in files_sent(value)]
