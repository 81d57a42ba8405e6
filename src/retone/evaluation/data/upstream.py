"""The repositories that the data comes from, and downloading their files. `checksums.txt` lists each file."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from retone.cache_folder import cache_folder
from retone.errors import FileError, UsageError

ADDRESS = "https://raw.githubusercontent.com/"
CHECKSUMS = Path(__file__).with_name("checksums.txt")


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    credit: str
    licence: str

    def text(self, path: str, encoding: str = "utf-8") -> str:
        """A file of that commit. It is downloaded once, and kept only if its checksum is right."""
        import pooch

        address, key = os.environ.get("RETONE_DATA_URL", ADDRESS), f"{self.name}/{self.commit}/{path}"
        if not address.startswith(("http://", "https://")):
            raise UsageError(f"RETONE_DATA_URL must begin with http:// or https://, but it is {address!r}.")
        store = pooch.create(cache_folder() / "downloads", address.rstrip("/") + "/")
        store.load_registry(CHECKSUMS)
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            return Path(store.fetch(key)).read_text(encoding)
        except OSError as error:
            raise FileError(f"Cannot download {store.get_url(key)}: {error}") from error
        except ValueError as error:
            raise FileError(f"{store.get_url(key)} is not the file expected: its checksum differs.") from error

    def lines(self, path: str, encoding: str = "utf-8") -> list[str]:
        return [line.strip() for line in self.text(path, encoding).removesuffix("\n").split("\n")]


LI = Repository(
    "lijuncen/Sentiment-and-Style-Transfer",
    "14a48fa3f49a5d0020083830901037a4640deab4",
    "Yelp's dev and test sentences, and a human rewrite of each (Li et al. 2018)",
    "CC BY-SA 4.0",
)
LUO = Repository(
    "luofuli/DualRL", "f412d903de683cf00ca471a1e413f916911a811c", "More human rewrites (Luo et al. 2019)", "MIT"
)
MIX_AND_MATCH = Repository(
    "mireshghallah/mixmatch",
    "d0ea61c48ea6f79359556124962ed58612b4059d",
    "Yelp sentences (Shen et al. 2017), and outputs by Mireshghallah et al. (2022) and He et al. (2020)",
    "none stated",
)
PARADETOX = Repository(
    "s-nlp/paradetox",
    "d97b17d0813539cf05c74f9cdb5e66372704ca57",
    "ParaDetox (Logacheva et al. 2022), whose text is offensive",
    "CC0",
)
PSEUDO_PARADETOX = Repository(
    "s-nlp/pseudoparadetox",
    "3eae79e8c2ad193c0b6d8380f613eb66757772b7",
    "Llama-3-8B's outputs, 10-shot (Moskovskiy et al. 2024)",
    "Apache-2.0",
)
TYDIP = Repository(
    "Genius1237/TyDiP",
    "dfc63068215c270ac0f6702228fd80ea2ae170a5",
    "TyDiP (Srinivasan and Choi 2022), from the Stanford Politeness Corpus (Danescu-Niculescu-Mizil et al. 2013)",
    "CC BY 4.0",
)
MADAAN = Repository(
    "tag-and-generate/politeness-dataset",
    "5cd02314b4e4b802e16688812da446fe03292652",
    "Sentences of Enron's e-mail, chosen by Madaan et al. (2020)",
    "MIT",
)
KAUSHIK = Repository(
    "acmi-lab/counterfactually-augmented-data",
    "6f232a1d2a11462a30ce08fb4825b734ab30828e",
    "IMDb (Maas et al. 2011) and SNLI (Bowman et al. 2015), revised by crowd workers (Kaushik et al. 2020)",
    "Apache-2.0; the corpora's own terms are unverified",
)
PAVLICK = Repository(
    "IgorFreik/Formality_Detection",
    "83c3a0272017ab8d7d3a8344787d0c6d6b507050",
    "Formality ratings (Pavlick and Tetreault 2016; Lahiri 2015), in a third party's copy",
    "reported to be CC BY 3.0, but unverified",
)
STAHLBERG = Repository(
    "google-research-datasets/wiki-conciseness-dataset",
    "68e74f3d820f63e2fe23fa28175bf4065592a7e9",
    "Wikipedia's sentences, each made concise by two people (Stahlberg et al. 2022)",
    "CC BY 4.0",
)
COLA = Repository(
    "nyu-mll/CoLA-baselines",
    "dd095d3646ed05a315280aaa8ed4ec84ba435b3e",
    "CoLA (Warstadt et al. 2019)",
    "for research use",
)
PROMPTS = Repository(
    "patrickpynadath1/dab",
    "2eeeca6f0b91229904225ccb39c443e7d3553c43",
    "The prompts of Dathathri et al. (2020)",
    "none stated",
)
