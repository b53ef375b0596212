"""Writes the man page, with each command's part taken from its own help.

man_page.py OUTPUT.gz COMMAND...
"""

from __future__ import annotations

import gzip
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import jinja2


@dataclass
class Command:
    name: str
    purpose: str
    usage: str
    flags: list[tuple[str, str]]
    examples: list[str]
    remarks: list[str]


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def read_help(name: str, text: str) -> Command:
    purpose, usage, options, examples, *rest = re.split(r"\n\n+", text.strip())
    # The help of a long flag is on the next line.
    lines = re.sub(r"\n {8,}", "  ", options).splitlines()[1:]
    flags = [line.strip().partition("  ")[::2] for line in lines]
    return Command(
        name,
        purpose,
        usage.partition(": ")[2],
        [(flag.replace(",-", ", -"), meaning.strip()) for flag, meaning in flags],
        [line.strip() for line in examples.splitlines()[1:]],
        [line for part in rest for line in part.splitlines()],
    )


def roff(text: str) -> str:
    """So that a command can be copied from the page, and no line is taken for a request."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("`", r"\(ga")
    return r"\&" + text if text.startswith(".") else text


def main(output: str, *program: str) -> None:
    listing = output_of(*program, "--help").partition("Commands:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    environment.filters["roff"] = roff
    page = environment.from_string(Path(__file__).with_name("frametap.1.j2").read_text()).render(
        version=output_of(*program, "--version").strip(),
        commands=[read_help(name, output_of(*program, name, "--help")) for name in names],
    )
    Path(output).write_bytes(gzip.compress(page.encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
