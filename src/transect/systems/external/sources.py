"""The source files of the user's system, so that a run does not resume after one of them is edited.

They are found by reading, and nothing is run: the scripts and Python modules that a command line names, the commands
in its shell scripts, and what its Python files import from beside them. Installed packages are left out.
"""

import ast
import os
import re
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from string import Template

from transect.systems.external.command import SCRIPT_SUFFIXES
from transect.systems.external.exchange import fingerprint

_SEPARATORS = ";&|()\n"
_FOLDER_OPTIONS = ("-C", "--chdir", "--directory", "--cwd")  # of env, uv, poetry and the like
_SHELLS = ("sh", "bash", "zsh", "dash")
_SCRIPT_FOLDER = re.compile(r"""\$\(dirname +"?\$(?:0|\{BASH_SOURCE\[0\]\})"?\)""")
_ABSOLUTE_FOLDER = re.compile(r"""\$\( *cd +(?:-- +)?"?([^"&;>]+?)"? *(?:&?>[^;)]*?)?(?:&&|;) *pwd(?: -P)? *\)""")
_CURRENT_FOLDER = re.compile(r"\$\(pwd\)|`pwd`")
_ASSIGNMENT = re.compile(r"\w+=")
_MODULE_OPTION = re.compile(r"-[bBdEiIOPqsSuv]*m([\w.]*)")  # Python's -m, after other flags or before its value


def command_sources(line: str) -> tuple[str, ...]:
    """The name and hash of each source file of a command line."""
    found = _Sources()
    found.add_command_line(line, Path.cwd())
    return found.fingerprints()


def module_sources(modules: Iterable[str]) -> tuple[str, ...]:
    """The name and hash of each source file of these modules, which have been imported."""
    found = _Sources()
    for name in modules:
        if not (file := getattr(sys.modules.get(name), "__file__", None)):
            continue
        if name == "__main__":  # a script's own file also holds the call, whose budget or tasks may well change
            found.add_imports_of(Path(file), [Path(file).parent, Path.cwd()])
        else:
            depth = name.count(".") + (Path(file).name == "__init__.py")
            roots = [parent for parent in Path(file).parents[depth : depth + 1] if "site-packages" not in parent.parts]
            found.add_python(Path(file), [*roots, Path.cwd()])
    return found.fingerprints()


class _Sources:
    def __init__(self) -> None:
        self._files: set[Path] = set()
        self._variables = dict(os.environ)  # and those that the commands set

    def fingerprints(self) -> tuple[str, ...]:
        """Without folders, so that a checkout may move."""
        return tuple(sorted(fingerprint(file)["source"] for file in self._files))

    def add_command_line(self, line: str, folder: Path) -> None:
        line = _CURRENT_FOLDER.sub("${PWD}", _ABSOLUTE_FOLDER.sub(r"\1", line))
        for words in _simple_commands(line):
            if words[0] in ("cd", "pushd"):
                target = next((word for word in words[1:] if not word.startswith("-")), ".")
                folder = folder / self._expanded(target, folder)
            else:
                self._add_command(list(_split_options(words)), folder)

    def _expanded(self, word: str, folder: Path) -> str:
        word = Template(word).safe_substitute(self._variables, PWD=folder)
        return os.path.expanduser(word)  # noqa: PTH111 (Path raises for an unknown user)

    def _add_command(self, words: Sequence[str], folder: Path) -> None:
        program = next((word for word in words if not _ASSIGNMENT.match(word) and word != "exec"), "")
        names_source = False
        for before, given in pairwise(["", *words]):
            word = self._expanded(given, folder)
            path = folder / word
            if _ASSIGNMENT.match(given) and before != "-c":
                name, _, value = given.partition("=")
                self._variables[name] = self._expanded(value, folder)
            elif before.startswith(">"):  # the command writes this file
                continue
            elif before in _FOLDER_OPTIONS and os.path.isdir(path):  # noqa: PTH112 (a word of any length)
                folder = path
            elif before == "-m":
                names_source |= self._add_module(f"{word}.__main__", self._roots(folder, folder))
            elif re.fullmatch(r"-[a-z]*c", before) and any(Path(each).name in _SHELLS for each in words):
                self.add_command_line(given, folder)
            elif before == "-c":
                self._add_imports(word, folder, self._roots(folder, folder))
            elif word.endswith(SCRIPT_SUFFIXES) or Path(before).name in _SHELLS:
                names_source |= self._add_script(path, folder)
        program = self._expanded(program, folder)
        path = folder / program
        if "/" in program and (not names_source or _first_line(path).startswith("#!")):
            self._add_script(path, folder)  # a compiled agent, but not the interpreter of a script

    def _add_script(self, file: Path, folder: Path) -> bool:
        if not _is_readable(file):
            return False
        first_line = _first_line(file)
        if file.suffix == ".py" or re.match(r"#!.*python", first_line):
            self.add_python(file, self._roots(file.resolve().parent, folder))
        elif self._add(file) and (file.suffix == ".sh" or re.match(r"#!.*sh\b", first_line)):
            text = file.read_text(encoding="utf-8", errors="replace")
            self.add_command_line(_SCRIPT_FOLDER.sub(lambda _: str(file.parent), text), folder)
        return True

    def _roots(self, first: Path, folder: Path) -> list[Path]:
        """Where a module of the user's own may be. `src` stands for an editable install of the project."""
        python_path = [folder / entry for entry in self._variables.get("PYTHONPATH", "").split(os.pathsep) if entry]
        return [first, *python_path, folder, folder / "src"]

    def add_python(self, file: Path, roots: Sequence[Path]) -> None:
        if _is_readable(file) and self._add(file):
            self.add_imports_of(file, roots)

    def add_imports_of(self, file: Path, roots: Sequence[Path]) -> None:
        if _is_readable(file):
            self._add_imports(file.read_bytes(), file.parent, roots)

    def _add_imports(self, code: str | bytes, folder: Path, roots: Sequence[Path]) -> None:
        nodes = _syntax_nodes(code)
        # An entry's expression is not evaluated, so it may start from any of these folders.
        starts = (folder, folder.parent, Path.cwd())
        roots = [*roots, *(start.joinpath(*parts) for parts in _sys_path_entries(nodes) for start in starts)]
        for name, level in _imports(nodes):
            self._add_module(name, [folder.joinpath(*[".."] * (level - 1))] if level else roots, roots)

    def _add_module(self, name: str, within: Sequence[Path], roots: Sequence[Path] = ()) -> bool:
        """Add what importing a dotted name runs: each package on the way, and the module. Its end may be no module."""
        parts = name.split(".")
        if parts[0] == "transect" or not all(part.isidentifier() for part in parts):
            return False
        for root in within:
            paths = [root.joinpath(*parts[:end]) for end in range(1, len(parts) + 1)]
            files = [file for path in paths for file in (path / "__init__.py", path.with_suffix(".py"))]
            if files := list(filter(_is_readable, files)):
                for file in files:
                    self.add_python(file, roots or within)
                return True
        return False

    def _add(self, file: Path) -> bool:
        """False if the file is known already."""
        is_new = file.resolve() not in self._files
        self._files.add(file.resolve())
        return is_new


def _simple_commands(text: str) -> Iterator[list[str]]:
    """The words of each command, as far as the text can be split without a shell."""
    lines = (line for line in text.replace("\\\n", " ").split("\n") if not line.lstrip().startswith("#"))
    for line in lines:
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            words = list(lexer)
        except ValueError:  # a quote that goes on in the next line, or an apostrophe in a comment
            words = line.split()
        for is_separator, group in groupby(words, key=lambda word: not word.strip(_SEPARATORS)):
            if not is_separator:
                yield list(group)


def _split_options(words: Iterable[str]) -> Iterator[str]:
    """The words, with `-um NAME`, `-mNAME` and `--chdir=FOLDER` each as a plain option and its value."""
    for word in words:
        option, equals, value = word.partition("=")
        if equals and option in _FOLDER_OPTIONS:
            yield from (option, value)
        elif module := _MODULE_OPTION.fullmatch(word):
            yield from filter(None, ("-m", module[1]))
        else:
            yield word


def _syntax_nodes(code: str | bytes) -> list[ast.AST]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):  # perhaps written for a later Python
        return []


def _sys_path_entries(nodes: Iterable[ast.AST]) -> Iterator[list[str]]:
    """For each entry that Python code adds to `sys.path`, the texts in its expression, from left to right."""
    for node in nodes:
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args):
            continue
        if node.func.attr in ("insert", "append") and ast.unparse(node.func.value) == "sys.path":
            constants = (each for each in ast.walk(node.args[-1]) if isinstance(each, ast.Constant))
            in_order = sorted(constants, key=lambda each: (each.lineno, each.col_offset))
            yield [each.value for each in in_order if isinstance(each.value, str)]


def _imports(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, int]]:
    """Each dotted name that Python code imports, with the number of dots before it."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                parts = (node.module, "__init__" if alias.name == "*" else alias.name)
                yield ".".join(filter(None, parts)), node.level


def _is_readable(file: Path) -> bool:
    return os.path.isfile(file) and os.access(file, os.R_OK)  # noqa: PTH113 (a word of any length)


def _first_line(file: Path) -> str:
    if not _is_readable(file):
        return ""
    with file.open("rb") as opened:
        return opened.readline(200).decode("utf-8", "replace")
