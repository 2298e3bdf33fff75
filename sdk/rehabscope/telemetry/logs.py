"""A server's log: one JSON object a line, or plain text where a person is watching."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from rehabscope.rpc.context import REQUEST_ID, passed_on


class JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        headers = dict(passed_on.get())
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": headers.get(REQUEST_ID),
            "trace_id": headers["traceparent"].split("-")[1] if "traceparent" in headers else None,
            "error": without_text(error) if record.exc_info and (error := record.exc_info[1]) else None,
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def without_text(error: BaseException) -> str:
    """An exception's kind and place. Its text may quote a patient's data."""
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"


def start(service: str) -> None:
    handler = logging.StreamHandler()
    plain = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
    handler.setFormatter(plain if sys.stderr.isatty() else JsonLines(service))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it makes a plain-text handler of its own
    for name in ("rehabscope", "rehabscope_gateway", "rehabscope_local"):
        logging.getLogger(name).setLevel(logging.INFO)
