"""Turning the editor's examples into lessons, one for each message."""

from collections import defaultdict

from retone.models.editor_lines import shown
from retone.settings.styles import BUILT_IN, LIKE_THE_EXAMPLES, SENTIMENT
from retone.text.tidy import joined, tidied
from retone.training.lessons import Teacher

# The shares of sentences that also teach the verdict on their rewrite, and the verdict on the opposite style.
READ_AGAIN, OPPOSITE = 0.3, 0.25
SHOWN = 3  # the most of a described style's pairs, where they serve as examples for the rest

OPPOSITES = {one: other for rules in BUILT_IN.values() for one, other in (rules.labels, rules.labels[::-1])}
OPPOSITE_VERDICTS = {"yes": "no", "no": "yes", "mixed": "no"}


class Course(Teacher):
    def __init__(self, encode):
        super().__init__(encode)
        self.verdicts["mixed"] = self.verdicts["no"]

    def lessons(self, messages):
        found, described = [], defaultdict(list)
        for message in messages:
            if message["style"].removeprefix("slightly ").removeprefix("extremely ") in OPPOSITES:
                found.append(self._built_in(message))
            else:
                described[message["style"]].append(message)
        for number, (style, own) in enumerate(described.items()):
            found += self._described(own, number, sorted(described.keys() - {style}))
        return found

    def _built_in(self, message):
        """A style such as "slightly positive" has rewrites of its own, but the verdicts of "positive"."""
        style, label, lesson, before = message["style"], message["style"].split()[-1], {}, []
        is_sentiment = label in BUILT_IN[SENTIMENT].labels
        for line in (self.as_read(line, tidied if is_sentiment else joined) for line in message["lines"]):
            sentences, verdict = [*before, line["text"]], line.get("verdict", "no" if "rewrite" in line else "yes")
            if verdict != "unknown":
                lesson |= self.verdict(sentences, label, verdict)
                if is_sentiment or (label in ("formal", "informal", "polite") and self.rng.random() < OPPOSITE):
                    lesson |= self.verdict(sentences, OPPOSITES[label], OPPOSITE_VERDICTS.get(verdict, verdict))
            if "rewrite" in line:
                lesson |= self.rewrite(sentences, style, line)
                if self.rng.random() < READ_AGAIN:
                    lesson |= self.verdict([*before, line["rewrite"]], label, "yes")
            before = sentences
        return lesson

    def _described(self, messages, number, other_styles):
        """Every second style with pairs to spare is learnt from examples, and half of those have no description."""
        style, examples = messages[0]["style"], ()
        if number % 2 == 0 and len(messages) > SHOWN:
            style, count = LIKE_THE_EXAMPLES if number % 4 else style, SHOWN - number // 4 % 2
            pairs = [(_whole(message, "text"), _whole(message, "rewrite")) for message in messages[:count]]
            examples, messages = self.encode(shown(pairs, style)), messages[count:]
        lessons = []
        for message in messages:
            lesson, before = {}, []
            for line in (self.as_read(line, joined) for line in message["lines"]):
                if "rewrite" in line:
                    lesson |= self.pair(before, style, line)
                    if not examples:  # or any styled text would pass for any style
                        lesson |= self.verdict([*before, line["rewrite"]], self.rng.choice(other_styles), "no")
                before.append(line["text"])
            lessons.append({(examples + row, token): weight for (row, token), weight in lesson.items()})
        return [{key: weight for lesson in lessons for key, weight in lesson.items()}] if examples else lessons


def _whole(message, side):
    return " ".join(line.get(side, line["text"]) for line in message["lines"])
