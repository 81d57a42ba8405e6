"""The benchmarks' data: where each file lies, and which rows a smaller run takes."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from retone.cache_folder import cache_folder
from retone.errors import FileError
from retone.evaluation.data.folder import credits, fetch
from retone.evaluation.datasets import Source, paired, read_sources
from retone.evaluation.scoring import Outputs
from retone.files import ReadOptions, open_table

COPY, PEOPLE = "copy the input", "people"


def data_file(data: Path | None, folder: str, name: str) -> Path:
    """`data/folder/name`, where `data` may also be one of its own subfolders. With no `data`, the set is fetched."""
    if data is None:
        data = cache_folder() / "data"
        if not (data / folder / name).is_file():
            fetch(folder, data)
            logging.getLogger("retone").info("\n".join(credits(folder)))
    for root in (data, data.resolve().parent):
        if (root / folder / name).is_file():
            return root / folder / name
    raise FileError(f"There is no {data / folder / name}. `retone data {folder} --output {data}` fetches that set.")


def spread(sources: Sequence[Source], limit: int | None) -> list[Source]:
    """Evenly spaced rows, since a test file is sorted by label. The rows for N are among those for a multiple of N."""
    count = min(limit or len(sources), len(sources))
    return [sources[step * len(sources) // count] for step in range(count)]


@dataclass(frozen=True)
class Sample:
    """The rows that a run takes (`sources`), and all the rows of their file (`everything`)."""

    file: Path
    everything: Sequence[Source]
    sources: Sequence[Source]

    @classmethod
    def read(cls, file: Path, limit: int | None, *, shuffled: bool = False) -> Sample:
        """Take the first `limit` rows of a file that is already `shuffled`, and evenly spaced rows of any other."""
        text, context = ("hypothesis", "premise") if file.parent.name == "snli" else (None, None)
        everything = read_sources(file, text, "target", context)
        return cls(file, everything, everything[:limit] if shuffled else spread(everything, limit))

    def spare(self) -> Sequence[Source]:
        """The rows outside the sample, or all of them if the sample is the whole file."""
        taken = {source.row for source in self.sources}
        return [source for source in self.everything if source.row not in taken] or self.everything

    def baselines(self) -> dict[str, Outputs]:
        """Other outputs for these rows: the copied input, the human rewrites, and the `outputs/*.txt` beside the file.

        Copying the input scores a high BLEU, so a system's BLEU means little without that baseline.
        """
        systems = {COPY: [source.text for source in self.sources]}
        people = [source.reference or next(iter(source.numbered_references), "") for source in self.sources]
        if all(people):
            systems[PEOPLE] = people
        for file in sorted(self.file.parent.glob("outputs/*.txt")) if self.file.name == "test.tsv" else ():
            with open_table(file, ReadOptions(format="text")) as table:
                lines = [line for (line,) in table.texts("text")]
            if len(lines) != len(self.everything):
                raise FileError(f"{file} has {len(lines)} lines, but {self.file} has {len(self.everything)} rows.")
            systems[f"{file.stem} (published)"] = [lines[source.row] for source in self.sources]
        return {name: paired(self.sources, outputs) for name, outputs in systems.items()}
