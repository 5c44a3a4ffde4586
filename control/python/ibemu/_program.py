"""Runs the ibemu program, whose commands and JSON are the contract that this package rests on."""

import os
import shutil
from collections.abc import Mapping

Word = str | int | float | os.PathLike[str]
Flag = Word | bool | list[str] | None


class Error(Exception):
    """The fabric, or a program on it, has failed."""


class InputError(Error, ValueError):
    """A wrong call or bad input. Nothing has changed."""


def text(word: Word) -> str:
    if isinstance(word, list | tuple):
        raise TypeError(f"give each word as an argument of its own, as with *{word!r}")
    return os.fspath(word) if isinstance(word, os.PathLike) else str(word)


def _flag_words(name: str, value: Flag) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, list):
        return [f"{flag}={item}" for item in value]
    return [f"{flag}={text(value)}"]


def command_line(command: str, flags: Mapping[str, Flag], *operands: Word | None) -> list[str]:
    wanted = os.environ.get("IBEMU_PROGRAM") or "ibemu"
    program = shutil.which(wanted)
    if not program:
        raise Error(f"cannot find {wanted}; put ibemu on the PATH, or name it in IBEMU_PROGRAM")
    words = [word for name, value in flags.items() for word in _flag_words(name, value)]
    return [program, *command.split(), *words, *(text(x) for x in operands if x is not None)]


def failure(status: int, stderr: str) -> Error:
    message = stderr.strip().removeprefix("ibemu: ") or f"ibemu ended with status {status}"
    return InputError(message) if status == 2 else Error(message)
