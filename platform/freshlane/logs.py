"""Log formatters that redact sign-in links, tokens, and passwords in URLs."""

import logging
import re

from pythonjsonlogger import json

_SECRETS = re.compile(r"(?<=/sign-in/)\w+|(?<=Bearer )\w+|(?<=:)[^\s/:@\"]+(?=@)")


class PlainFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return _SECRETS.sub("***", super().format(record))


class JsonFormatter(json.JsonFormatter):
    def __init__(self) -> None:
        renamed = {"levelname": "level", "name": "logger"}
        super().__init__(
            "%(levelname)s %(name)s %(message)s", rename_fields=renamed, timestamp=True
        )

    def format(self, record: logging.LogRecord) -> str:
        return _SECRETS.sub("***", super().format(record))
