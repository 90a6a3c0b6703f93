"""Start-up, cold and warm, and putting a model to use."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import plaindx as dx
from benchmarks.harness import Row, measure, measure_command
from benchmarks.inputs import one_artery

IMPORTS = "`import numba, polars`"
# The same bytes out as `predict` writes, from a copy that Polars loads at next to no cost.
COPY = "import polars as pl, sys; pl.read_csv(sys.argv[1]); pl.read_ipc(sys.argv[2]).write_csv(sys.argv[3])"


def plaindx(*arguments, **options):
    return measure_command("-m", "plaindx", *arguments, **options)


def _imports():
    return measure_command("-c", "import numba, polars", repeats=7)


def _start_up(folder, data, model, quick):
    imports = _imports()
    study = [data, "--target", "stenosis", "--out"]
    for work, arguments, most in [
        ("`--help`", ["--help"], 1),
        ("`predict`, 655 rows", ["predict", model, data, "--out", folder / "p.csv"], 3),
        ("`predict` with a tree", ["predict", model.with_name("cart.json"), data, "--out", folder / "p.csv"], 3),
        ("`predict` with a network", ["predict", model.with_name("cb.json"), data, "--out", folder / "p.csv"], 3),
        ("`rules`, 655 rows", ["rules", *study, folder / "rules"], 5),
        ("`validate`, 655 rows", ["validate", model, data, "--out", folder / "validation"], None),
        ("`check`, 655 rows", ["check", "--score", "AS", *study, folder / "check"], None),
        ("`paper`", ["paper", folder / "results", "--out", folder / "paper"], None),
        ("`export`", ["export", model, "--to", "sql", "--out", folder / "model.sql"], None),
    ]:
        yield Row(work, plaindx(*arguments, repeats=5), IMPORTS, imports, most and 1 / most)
    for command, most in () if quick else (("rules", 30), ("analyze", 35)):
        places = [folder / f"cold-{command}-{attempt}" for attempt in range(3)]
        pairs = [
            (plaindx(command, *study, at / "results", env={"NUMBA_CACHE_DIR": str(at / "cache")}), _imports())
            for at in places
        ]
        cold, imports = map(min, zip(*pairs, strict=True))
        yield Row(f"The very first `{command}`, 655 rows", cold, IMPORTS, imports, 1 / most, "with compilation")


def _in_bulk(folder, model, n_rows):
    table, data, out, copy = one_artery(n_rows, 45), folder / "many.csv", folder / "p.csv", folder / "p.ipc"
    table.write_csv(data)
    ours = plaindx("predict", model, data, "--out", out, repeats=3)
    pl.read_csv(out).write_ipc(copy)
    peer = measure_command("-c", COPY, data, copy, out, repeats=3)
    yield Row(f"`predict`, {n_rows:,} rows", ours, "Polars reading and writing", peer, 1 / 3)
    loaded, reading = dx.load_model(model), measure(lambda: pl.read_csv(data))
    yield Row(f"`predict_proba`, {n_rows:,} rows", measure(lambda: loaded.predict_proba(table)), "`read_csv`", reading)
    yield Row(f"`dx.validate`, {n_rows:,} rows", measure(lambda: dx.validate(loaded, table)), "`read_csv`", reading)


def rows(quick):
    with TemporaryDirectory() as name:
        folder = Path(name)
        one_artery(655).write_csv(data := folder / "cohort.csv")
        plaindx("analyze", data, "--target", "stenosis", "--out", folder / "results")
        model = folder / "results/models/stenosis/recommended.json"
        yield from _start_up(folder, data, model, quick)
        yield from _in_bulk(folder, model, 100_000 if quick else 1_000_000)
