"""A seeded mutator that knows tables, JSON, zips, arrays and protobuf. FUZZ_CASES lengthens the run."""

import io
import json
import os
import random
import re
import struct
import zipfile

import numpy as np
import pytest

from rehabscope.errors import RehabscopeError

NUMBERS = (0, -1, 1, 2, 0.5, 1e-9, 1e-320, 3599, 1e8, -1e8, 2**31 - 1, 2**32, 1e30, 1.7e308, -1.7e308, np.inf, np.nan)
WORDS = (
    "",
    " ",
    "x",
    '"',
    "\0",
    "²",
    "\u0661",
    "1_0",
    "1,5",
    "=1",
    "-",
    "9" * 5000,
    "a/" * 3000,
    "../..",
    "left_hip",
    "nose",
)
NODES = (None, True, [], {}, [[]], [None], "x", "", 10**400, {"a": 1})


class Mutator(random.Random):
    def bytes(self, data):
        data = bytearray(data)
        for _ in range(self.choice((1, 1, 2, 8))):
            near = self.randrange(min(len(data), self.choice((64, 1024, 2**30))) + 1)
            at = self.choice((near, near, len(data) - near))  # headers come first, and a zip's last
            match self.randrange(6):
                case 0:
                    del data[at : at + self.choice((1, 7, 500, 2**30))]
                case 1:
                    data[at:at] = data[self.randrange(len(data) + 1) :][:200]
                case 2:
                    data[at : at + 4] = np.array(self.choice(NUMBERS[:-4]), "<f4").tobytes()
                case 3:
                    data[at : at + 2] = struct.pack("<H", self.choice((0, 1, 0x7FFF, 0x8000, 0xFFFF)))
                case _:
                    data[at : at + 1] = self.randbytes(1)
        return bytes(data)

    def table(self, data):
        separator = "\t" if b"\t" in data else ","
        rows = [line.split(separator) for line in data.decode().splitlines()]
        for _ in range(self.choice((1, 1, 2, 4))):
            row = self.choice((self.randrange(len(rows)), self.randrange(min(len(rows), 5)), len(rows) - 1))
            width = len(rows[row])
            column = self.choice(
                (self.randrange(width), self.randrange(min(width, 5)), max(width - self.randint(1, 12), 0))
            )
            block = rows[row : row + self.choice((1, 1, 6, len(rows)))]
            columns = slice(column, column + self.choice((1, 1, 3, 40, width - 11)))
            match self.randrange(7):
                case 0:
                    rows[row : row + len(block)] = [list(cells) for cells in block * self.choice((0, 2))] or [[""]]
                case 1:
                    for cells in rows:
                        cells[columns] = [] if len(cells[columns]) < len(cells) else [""]
                case 2 | 3:
                    factor = self.choice(NUMBERS)
                    for cells in block:
                        cells[columns] = [_scaled(cell, factor) for cell in cells[columns]]
                case _:
                    cell = self._cell()
                    for cells in block:
                        cells[columns] = [cell] * len(cells[columns])
        return "\n".join(separator.join(cells) for cells in rows).encode()

    def json(self, data):
        lines = data.splitlines() if data.startswith(b'{"') else [data]
        seed, first = self.random(), self.randrange(len(lines))
        for line in self.choice((range(len(lines)), range(first, len(lines)), [first])):
            lines[line] = json.dumps(Mutator(seed)._node(json.loads(lines[line]))).encode()
        return b"\n".join(lines)

    def zip(self, data):
        source, result = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
        names, seed = source.namelist(), self.random()
        chosen = [name for name in names if "sheet1" in name] * 3 or names
        chosen = self.choice((chosen, [self.choice(names)]))
        with zipfile.ZipFile(result, "w") as target:
            for name in names:
                change = Mutator(seed).json if name.endswith(".json") else Mutator(seed)._xml
                target.writestr(name, change(source.read(name)) if name in chosen else source.read(name))
        return result.getvalue()

    def npy(self, data):
        np.save(result := io.BytesIO(), self._array(np.load(io.BytesIO(data))))
        return result.getvalue()

    def message(self, message):
        """Changes one field in place, at any depth."""
        if message.DESCRIPTOR.name == "Array" and message.shape and self.random() < 0.8:
            values = self._array(np.frombuffer(message.data, "<f4").reshape(message.shape))
            message.data, message.shape[:] = values.tobytes(), values.shape
            return
        fields = message.DESCRIPTOR.fields
        field = self.choices(fields, [4 if each.message_type else 1 for each in fields])[0]
        value = getattr(message, field.name)
        if self.random() < 0.1 or hasattr(value, "keys"):
            message.ClearField(field.name)
        elif hasattr(value, "add"):
            self.message(self.choice(value) if value else value.add())
        elif field.message_type:
            self.message(value)
        elif not hasattr(value, "extend"):
            setattr(message, field.name, self._scalar(field))
        elif field.type == field.TYPE_DOUBLE and value and self.random() < 0.5:
            factor = self.choice(NUMBERS)
            value[:] = [each * factor for each in value]
        else:
            at = self.choice((0, len(value) - 1, len(value), self.randint(0, len(value))))
            value[at : at + 1] = [self._scalar(field) for _ in range(self.choice((0, 1, 1, 3)))]

    def _scalar(self, field):
        if field.type in (field.TYPE_DOUBLE, field.TYPE_FLOAT):
            return self.choice(NUMBERS)
        choices = {field.TYPE_STRING: WORDS, field.TYPE_BYTES: (b"", b"x"), field.TYPE_BOOL: (True, False)}
        return self.choice(choices.get(field.type, (0, 1, 2, 7, 2**31 - 1)))

    def _cell(self):
        return str(self.choice(self.choice((NUMBERS, NUMBERS, WORDS))))

    def _xml(self, data):
        found = self.choice(list(re.finditer(rb'(?<=")[^"<>= ]+(?=")|(?<=>)[^<]+', data)))
        return data[: found.start()] + self._cell().encode() + data[found.end() :]

    def _node(self, node):
        if not (node and isinstance(node, list | dict)) or self.random() < 0.1:
            return self.choice(self.choice((NUMBERS, NODES)))
        key = self.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if self.random() < 0.15:
            del node[key]
        elif isinstance(node[key], float) and isinstance(node, list) and self.random() < 0.5:
            factor = self.choice(NUMBERS)
            return [each * factor if isinstance(each, float) else each for each in node]
        else:
            node[key] = self._node(node[key])
        return node

    def _array(self, values):
        values = values.copy()
        part = tuple(self.choice((slice(None), slice(*sorted(self.randint(0, n) for _ in "ab")))) for n in values.shape)
        with np.errstate(all="ignore"):
            match self.randrange(5):
                case 0:
                    return values[part]
                case 1 | 2:
                    values[part] *= self.choice(NUMBERS)
                case _:
                    values[part] = self.choice(NUMBERS)
        return values


def _scaled(cell, factor):
    try:
        return repr(float(cell) * factor)
    except ValueError:
        return cell


@pytest.fixture
def fuzz(request):
    """Runs `attempt(mutator)` many times. Each must succeed, or fail with one of our errors."""

    def run(attempt, cases):
        refused = 0
        for case in range(int(os.environ.get("FUZZ_CASES", cases))):
            try:
                attempt(Mutator(f"{request.node.name} {case}"))
            except RehabscopeError:
                refused += 1
            except Exception as error:
                error.add_note(f"in case {case}")
                raise
        assert refused, "no mutation reached the reader"

    return run
