"""The user's system as a Python function, plain or async, called in this process."""

import asyncio
import importlib
import inspect
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import CodeType

from pydantic import BaseModel

from transect.errors import InputError, ServiceError
from transect.records import Answer, Question, digest
from transect.systems.external.attachments import with_copies
from transect.systems.external.exchange import as_given, fingerprint, no_answer, read_reply

Answerer = Callable[[Question], object]


@dataclass(frozen=True)
class FunctionSystem:
    """`--system py:MODULE:FUNCTION`, or a function given in Python."""

    call: Answerer
    timeout: float

    async def answer(self, question: Question, repeat: int) -> Answer:
        with with_copies(question) as given:
            return await self._answer(given, repeat)

    async def _answer(self, question: Question, repeat: int) -> Answer:
        limit = asyncio.timeout(self.timeout)
        try:
            async with limit:
                reply = await asyncio.wrap_future(self._start(as_given(question)))
                if inspect.isawaitable(reply):
                    reply = await reply
        except ServiceError:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if task and task.cancelling():  # the run is being stopped, so this is not a crash
                raise
            if not limit.expired():
                return no_answer(question, repeat, "crash", "".join(traceback.format_exception(error, limit=-3)))
        if limit.expired():
            return no_answer(question, repeat, "timeout", f"no answer in {self.timeout:g} s")
        if not isinstance(reply, str | dict | list | BaseModel):
            return no_answer(question, repeat, "crash", f"the function returned {type(reply).__name__}, not text")
        return read_reply(reply, question, repeat)

    def _start(self, question: Question) -> Future[object]:
        # A thread cannot be killed. In a pool, one that hangs would hold up the other tasks and then the exit.
        result: Future[object] = Future()
        result.set_running_or_notify_cancel()

        def work() -> None:
            try:
                result.set_result(self.call(question))
            except (SystemExit, StopIteration) as error:  # asyncio cannot carry these two
                result.set_exception(RuntimeError(f"the function raised {error!r}"))
            except BaseException as error:
                result.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return result


def load_function(target: str) -> Answerer:
    """Import `package.module:function` or `path/to/file.py:function`."""
    where, _, name = target.rpartition(":")
    if not where or not name:
        raise InputError(f"py:{target} names no function", remedy="Write py:MODULE:FUNCTION or py:FILE.py:FUNCTION.")
    file = Path(where).expanduser().resolve() if where.endswith(".py") else None
    if file and not file.is_file():
        raise InputError("there is no such file", path=where, remedy="Check --system.")
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        module = importlib.import_module(file.stem if file else where)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {where} failed ({type(error).__name__}: {error})") from None
    if file and Path(module.__file__ or "").resolve() != file:
        raise InputError(f"another module is already named {file.stem!r}", path=where, remedy="Rename the file.")
    function: Answerer | None = getattr(module, name, None)
    if not callable(function):
        raise InputError(f"{where} has no function {name!r}", remedy="Check --system.")
    return function


def function_modules(function: Answerer, target: str) -> list[str]:
    """The names of the module that defines a function, and of the one that `target` loaded it from."""
    while isinstance(function, partial):
        function = function.func
    where = target.rpartition(":")[0]
    return [getattr(function, "__module__", None) or "", Path(where).stem if where.endswith(".py") else where]


def check_function(function: Answerer) -> dict[str, str]:
    """Refuse a function that cannot take a question. Return its fingerprint, which an edit changes."""
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InputError("the function must take one argument, the question") from None
    except ValueError:  # a built-in with no signature
        return {}
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return {}
    if function.__module__ != "__main__" and Path(code.co_filename).is_file():
        return fingerprint(Path(code.co_filename)) | {"line": str(code.co_firstlineno)}
    # A notebook has no file, and a script's file also holds the call, whose budget or tasks may well change.
    return {"source": digest(_describe_code(code))}


def _describe_code(value: object) -> str:
    """A text for compiled code that does not depend on its file or line numbers."""
    if isinstance(value, CodeType):
        return repr((value.co_code, value.co_names, [_describe_code(constant) for constant in value.co_consts]))
    return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)
