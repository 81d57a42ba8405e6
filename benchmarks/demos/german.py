"""Train a small German sentiment style on model-written templates, and rewrite twenty other sentences.

python benchmarks/demos/german.py FOLDER
"""

import random
import sys
from pathlib import Path

from retone import Request, Retoner
from retone.training.recipe import Recipe
from retone.training.style import train_style

THINGS = "Das Essen,Der Service,Die Lage,Das Hotel,Der Film,Die Qualität,Das Personal,Die Musik,Der Kaffee,Das Buch"
WORDS = {
    "positiv": "gut toll super hervorragend freundlich sauber lecker schön schnell angenehm perfekt spannend ruhig "
    "günstig wunderbar frisch hilfsbereit zuverlässig bequem ausgezeichnet",
    "negativ": "schlecht furchtbar schrecklich miserabel unfreundlich schmutzig eklig hässlich langsam unangenehm "
    "enttäuschend langweilig laut teuer katastrophal kalt arrogant kaputt unbequem mangelhaft",
}
PHRASES = {
    "positiv": ["Ich bin sehr zufrieden.", "Wir kommen gerne wieder.", "Ich kann es nur empfehlen.", "Ich liebe es."],
    "negativ": ["Ich bin sehr enttäuscht.", "Wir kommen nie wieder.", "Ich kann es nicht empfehlen.", "Ich hasse es."],
}
TEXTS = {
    "positiv": [
        "Die Suppe war kalt und der Kellner unfreundlich.",
        "Der Akku ist schwach.",
        "Ich bin von diesem Drucker enttäuscht.",
        "Das Zimmer an der Straße war laut.",
        "Die Lieferung kam viel zu spät.",
        "Ein langweiliger Roman.",
        "Die App funktioniert nicht.",
        "Wir hatten einen schrecklichen Abend.",
        "Das Bad war dreckig.",
        "Diesen Laden werde ich nie empfehlen.",
    ],
    "negativ": [
        "Die Pizza war köstlich.",
        "Der Arzt war freundlich und geduldig.",
        "Ich liebe diese Schuhe.",
        "Das Bett ist sehr bequem.",
        "An der Rezeption wurden wir herzlich begrüßt.",
        "Eine wunderbare Aufführung.",
        "Die Kamera macht tolle Bilder.",
        "Der Zug war pünktlich und sauber.",
        "Wir sind mit der Beratung zufrieden.",
        "Das Konzert hat mir gut gefallen.",
    ],
}


def example(label, rng):
    other = "negativ" if label == "positiv" else "positiv"
    thing, (first, second) = rng.choice(THINGS.split(",")), rng.sample(WORDS[label].split(), 2)
    shapes = [
        f"{thing} war {rng.choice(['', 'sehr ', 'wirklich '])}{first}.",
        f"{thing} ist {first} und {second}.",
        f"Ich fand es {first}.",
        f"{thing} war nicht {rng.choice(WORDS[other].split())}.",
        f"{thing} war {first}. {rng.choice(PHRASES[label])}",
        rng.choice([first, *PHRASES[label]]),
    ]
    return rng.choice(shapes), label


def main(folder):
    rng = random.Random(0)
    recipe = Recipe("distilbert/distilbert-base-german-cased", "de", budget=12_000)
    train_style([example(label, rng) for label in WORDS for _ in range(500)], folder, recipe)
    requests = [Request(text, to) for to, texts in TEXTS.items() for text in texts]
    for result in Retoner(folder, language="de").run(requests):
        print(f"| {result.text} | {result.output} | {result.status} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
