"""`make fuzz`: python -m tests.fuzz TARGET SECONDS.

A target is a module here with `run(data)` and `seeds()`. If its input is JSON it sets `IS_JSON`.
Any exception but a diagnostic, a hang of 20 s, or 2 GiB of memory ends the run and saves the input.
"""

import importlib
import json
import logging
import sys
import tempfile
from pathlib import Path

import atheris

from tests.fuzz.mutation import json_mutator


def words():
    from toolcast.spec.format import format_shape

    parts = format_shape().node["$defs"].values()
    keys = {key for part in parts for key in part.get("properties", ())}
    keys |= {"null", "true", "1e999", "[]", "{}", "<<: ", "&a ", "*a", "!!", r"\ud800", "#/"}
    return keys | {"{a}", "{+b}", "{/c*}", "{?d,e}", "%2F", "%2e", "%FF", "%00", "/../"}


def main(name, seconds):
    logging.disable()
    # This stays in force during the run, since toolcast imports some modules on first use.
    instrumented = atheris.instrument_imports(include=["toolcast", "yaml"])
    with instrumented, tempfile.TemporaryDirectory() as folder:
        target = importlib.import_module(f"tests.fuzz.{name}")
        corpus, dictionary, seeds = Path(folder, "corpus"), Path(folder, "words"), target.seeds()
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(seed)
        dictionary.write_text("".join(f"{json.dumps(word)}\n" for word in sorted(words())))
        flags = [f"-max_total_time={seconds}", "-timeout=20", f"-dict={dictionary}", "-verbosity=0"]
        flags += ["-print_final_stats=1"]
        mutator = {}
        if getattr(target, "IS_JSON", False):
            flags += ["-max_len=32768", "-cross_over=0"]
            mutator = {"custom_mutator": json_mutator(seeds)}
        atheris.Setup([name, str(corpus), *flags], target.run, **mutator)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
