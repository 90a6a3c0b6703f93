"""Damaged files get a message, and rows are split as an independent parser splits them."""

import csv
import io
import random
from contextlib import suppress

import pandas as pd
import pyreadstat
import pytest

from plaindx import PlaindxError
from plaindx.reading import read_table
from plaindx.reading.blocks import Block
from plaindx.reading.fields import Records
from tests.reading.test_formats import ARFF

CSV = 'Title\n\nid;age;visit;note\n1;54,5;01.02.2020;"a;\nb"\n2;<5;NA;é\n3;1.234;2020-01-02 10:00;x\nTotal;60\n'
SPLINTERS = [*(bytes([byte]) for byte in b",;\"'\n\r\t {}%\\?.0e-\0\xff"), b"@data\n", b"\xef\xbb\xbf"]


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 5)):
        place = rng.randrange(len(content) + 1)
        content[place : place + rng.choice([0, 0, 1, 8])] = rng.choice([b"", *SPLINTERS])
    return bytes(content[: rng.choice([None, None, rng.randrange(len(content) + 1)])])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "text"), [("a.csv", CSV), ("a.arff", ARFF)], ids=["csv", "arff"])
def test_damaged_text_gives_a_table_or_a_message(load, name, text):
    rng, read = random.Random(0), 0
    for _ in range(150):
        with suppress(PlaindxError):
            read += load(damaged(text.encode(), rng), name).frame.height > 0
    assert 5 < read < 145


@pytest.mark.slow
def test_rows_are_split_as_the_csv_module_splits_them():
    rng, compared = random.Random(0), 0
    cells = ["x", "1", "", "", '"a,b"', '"a\nb"', '""', '"a""b"'] * 4 + ['5"', ' "x"', '"x" ', '"', ",", "\n", " "]
    for _ in range(600):
        lines = (",".join(rng.choices(cells, k=rng.choice([3] * 8 + [1, 2]))) for _ in range(rng.randint(1, 5)))
        text = rng.choice(["\n", "\r\n"]).join(lines) + "\n"
        with suppress(PlaindxError):
            rows = Records(Block(text.encode(), 1, True), ",").first_rows(100)
            expected = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
            assert rows == [[cell.strip() for cell in row] or [""] for row in expected], text
            compared += 1
    assert compared > 400


WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_that_is_cut_off_or_misnamed_gets_a_message(load, tmp_path, suffix):
    path = tmp_path / f"whole.{suffix}"
    WRITERS[suffix](pd.DataFrame({"age": range(300), "sex": ["m", "f"] * 150}), path)
    assert read_table(path).frame.shape == (300, 2)
    content = path.read_bytes()
    for part in [b"", b"a,b\n1,2\n", *(content[:end] for end in range(7, len(content) - 50, 160))]:
        with pytest.raises(PlaindxError, match=f"Cannot read .*cut.{suffix}"):
            load(part, f"cut.{suffix}")
