"""Why a file cannot be read, in a form that code can test and that can be shown without quoting the file."""

from enum import Enum
from pathlib import Path

from transect.errors import InputError

_QUOTING = 'Put the whole cell in quotes, and double each quote inside it ("").'
_JSON = "Correct the JSON there."


class FileProblem(Enum):
    """Each cause's problem and remedy. Their placeholders never take text from the file."""

    NOT_FOUND = "no such file", "Check the path."
    IS_FOLDER = "this is a folder", "Name a file."
    TOO_LARGE = (
        "too large: the limit for such a file is {megabytes} MB",
        "Split it, or check that it is the right file.",
    )
    DAMAGED_GZIP = "damaged gzip file", "Copy or compress it again."
    NOT_TEXT = "this is not a text file", "Save it as CSV, XLSX, JSON or JSON Lines."
    BAD_BYTES = (
        "the line has bytes that are not {encoding}",
        "Name the file's encoding with --encoding, or correct the line and save the file as UTF-8.",
    )
    LINE_TOO_LONG = "the line is over the limit of {megabytes} MB", "Shorten or delete it."

    UNCLOSED_QUOTE = "a quote that opens here is never closed", _QUOTING
    STRAY_QUOTE = "a stray quote", _QUOTING
    DUPLICATE_COLUMN = "two columns have the same name", "Rename or delete one."
    UNNAMED_COLUMN = "column {column} has a value but no name", "Name the column in the header, or clear the cell."
    ROW_TOO_WIDE = (
        "the row has {cells} cells and the header has {width}",
        "Put quotes around a cell that holds the delimiter, or name the extra column.",
    )

    INVALID_JSON = "not valid JSON ({reason} at column {column})", _JSON
    DUPLICATE_FIELD = "a field is given twice", _JSON
    JSON_TOO_DEEP = "the JSON is nested too deeply", _JSON
    NUMBER_TOO_LONG = "a number has too many digits", _JSON
    HALF_WRITTEN = (
        "the last line is half-written (not valid JSON)",
        "Finish or delete it: the lines before it are complete.",
    )
    LINE_NOT_OBJECT = "the line is not a JSON object", 'Write each record as {{"field": value, ...}}.'
    ITEM_NOT_OBJECT = "this is not a JSON object", 'Write a list of {{"field": value, ...}}.'
    ROW_LENGTH = "the row is not as long as the header", 'Write a list of {{"field": value, ...}}.'

    DAMAGED_WORKBOOK = "this cannot be read as a workbook", "Save it again as XLSX or CSV."
    PASSWORD = "the workbook has a password", "Save a copy without it."
    NO_SUCH_SHEET = "there is no sheet of that name", "Check the name after the #."
    SEVERAL_SHEETS = "several sheets hold a table", "Name one after the file, as in book.xlsx#Name."
    SHEET_TOO_LARGE = (
        "a sheet reaches to {cell}, past the limit of {limit:,} cells",
        "Clear stray cells, or save the table as CSV.",
    )
    UNKNOWN_VALUE = (
        "cell {cell} holds an error, or a formula with no saved result",
        "Open the workbook, recalculate it or correct the cell, and save.",
    )

    def __init__(self, problem: str, remedy: str) -> None:
        self.problem, self.remedy = problem, remedy


class FileError(InputError):
    """A file that cannot be read. Test its `cause`, never its message.

    `facts` fill the cause's placeholders. `problem` and `remedy` replace the cause's own with more helpful ones, which
    may quote the file.
    """

    def __init__(
        self,
        cause: FileProblem,
        path: Path,
        line: int | None = None,
        *,
        problem: str = "",
        remedy: str = "",
        **facts: int | str,
    ) -> None:
        self.cause = cause
        self._redacted = cause.problem.format(**facts), cause.remedy.format(**facts)
        super().__init__(problem or self._redacted[0], path=path, line=line, remedy=remedy or self._redacted[1])

    def redacted(self) -> InputError:
        """The same error with no text from the file, neither a value nor a name: for private files such as logs.

        Raise it outside the `except` block, so that this error is not shown as its context.
        """
        problem, remedy = self._redacted
        return InputError(problem, path=self.path, line=self.line, remedy=remedy)
