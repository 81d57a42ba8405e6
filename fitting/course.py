"""Turning examples into lessons. A lesson is {(tokens so far, the right next token): weight}, for one message."""

import random
from collections import defaultdict

import regex

from retone.models.editor_lines import MARKS, VERDICTS, Lines, shown
from retone.results import Edit, apply_edits
from retone.settings.styles import BUILT_IN, LIKE_THE_EXAMPLES, SENTIMENT
from retone.text.quotations import quotation_spans
from retone.text.stand_ins import stand_ins
from retone.text.tidy import joined, tidied
from retone.text.words import code_spans

# Beside one token of a rewrite.
VERDICT_WEIGHT, FAULT_WEIGHT, GOOD_WEIGHT = 2.5, 2.5, 1.0
# The shares of sentences that also teach the verdict on their rewrite, and the verdict on the opposite style.
READ_AGAIN, OPPOSITE = 0.15, 0.25
KEPT = 0.03  # the share of rewritten sentences in which one word is hidden, as --keep would hide it
SHOWN = 3  # the most of a described style's pairs, where they serve as examples for the rest

OPPOSITES = {one: other for rules in BUILT_IN.values() for one, other in (rules.labels, rules.labels[::-1])}
OPPOSITE_VERDICTS = {"yes": "no", "no": "yes", "mixed": "no"}


class Course:
    def __init__(self, encode):
        self.encode, self.lines, self.rng = encode, Lines(encode), random.Random(0)
        self.verdicts = {verdict: encode(f" {verdict}")[0] for verdict in VERDICTS}
        self.verdicts["mixed"] = self.verdicts["no"]
        self.marks = {mark: encode(mark)[0] for mark in MARKS}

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
        for line in (self._as_read(line, tidied if is_sentiment else joined) for line in message["lines"]):
            sentences, verdict = [*before, line["text"]], line.get("verdict", "no" if "rewrite" in line else "yes")
            if verdict != "unknown":
                lesson |= self._verdict(sentences, label, verdict)
                if is_sentiment or (label in ("formal", "informal", "polite") and self.rng.random() < OPPOSITE):
                    lesson |= self._verdict(sentences, OPPOSITES[label], OPPOSITE_VERDICTS.get(verdict, verdict))
            if "rewrite" in line:
                lesson |= self._rewrite(sentences, style, line)
                if self.rng.random() < READ_AGAIN:
                    lesson |= self._verdict([*before, line["rewrite"]], label, "yes")
            before = sentences
        return lesson

    def _described(self, messages, number, other_styles):
        """Every second style is learnt from examples, and every second one of those has no description."""
        style, examples = messages[0]["style"], ()
        if number % 2 == 0:
            style, count = LIKE_THE_EXAMPLES if number % 4 else style, SHOWN - number // 4 % 2
            pairs = [(_whole(message, "text"), _whole(message, "rewrite")) for message in messages[:count]]
            examples, messages = self.encode(shown(pairs, style)), messages[count:]
        lessons = []
        for message in messages:
            lesson, before = {}, []
            for line in (self._as_read(line, joined) for line in message["lines"]):
                if "rewrite" in line:
                    lesson |= self._verdict([*before, line["text"]], style, "no")
                    lesson |= self._rewrite([*before, line["text"]], style, line)
                    lesson |= self._verdict([*before, line["rewrite"]], style, "yes")
                    if not examples:  # or any styled text would pass for any style
                        lesson |= self._verdict([*before, line["rewrite"]], self.rng.choice(other_styles), "no")
                before.append(line["text"])
            lessons.append({(examples + row, token): weight for (row, token), weight in lesson.items()})
        return [{key: weight for lesson in lessons for key, weight in lesson.items()}] if examples else lessons

    def _verdict(self, sentences, style, verdict):
        return {(self.lines.question(sentences, style), self.verdicts[verdict]): VERDICT_WEIGHT}

    def _rewrite(self, sentences, style, line):
        request, rewrite = self.lines.request(sentences, style), self.lines.rewrite(line["rewrite"])
        lesson = {(request + rewrite[:at], token): 1.0 for at, token in enumerate(rewrite)}
        for draft, mark in [(line["rewrite"], "good"), *line["marked"]]:
            weight = GOOD_WEIGHT if mark == "good" else FAULT_WEIGHT
            lesson[request + self.lines.rewrite(draft), self.marks[mark]] = weight
        return lesson

    def _as_read(self, line, tidy):
        """The line as the editor would be shown it, with stand-ins for whatever its rewrite has kept whole."""
        text, rewrite = line["text"], line.get("rewrite", line["text"])
        spans = [span for span in (*code_spans(text), *quotation_spans(text)) if text[slice(*span)] in rewrite]
        words = [match.span() for match in regex.finditer(r"\b\p{L}{5,}\b", text) if rewrite.count(match[0]) == 1]
        if words and "rewrite" in line and self.rng.random() < KEPT:
            spans.append(self.rng.choice(words))
        hiding = stand_ins(text, spans)

        def read(draft):
            edits, position = [], 0
            for edit in hiding:
                if (start := draft.find(edit.old, position)) >= 0:
                    position = start + len(edit.old)
                    edits.append(Edit(start, position, edit.old, edit.new))
            return tidy(apply_edits(draft, edits))

        marked = [(read(draft), mark) for draft, mark in line.get("marked", ())]
        return (
            line
            | {"text": tidy(apply_edits(text, hiding)), "marked": marked}
            | ({"rewrite": read(rewrite)} if "rewrite" in line else {})
        )


def _whole(message, side):
    return " ".join(line.get(side, line["text"]) for line in message["lines"])
