"""Finding the lines of a message that are code: fenced, indented, or pasted bare among the prose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

import regex

from retone.text.inflection import parts_of_speech
from retone.text.language import Language
from retone.text.words import plain_form

_STATEMENT = regex.compile(
    r"\$ [a-z./]|//|/\*|#(?:include|define|if|endif|!)|Traceback \(|File \".*\", line \d|at [\w$.<>]+ ?\(.*\)$"
    r"|[A-Z]\w*(?:Error|Exception): |(?:from [\w.]+ )?import [\w.*]+(?:, \w+)*(?: as \w+)?;?$"
    r"|Exception in thread |Caused by: |\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"
    r"|(?:SELECT .* FROM|INSERT INTO|DELETE FROM) "
    r"|(?:(?:let|var|const|auto|int|export) )?[a-z_$][\w.\[\]$]* ?[-+*:]?= ?(?:\S+$|[\"'\[{]|[\w.]+\()"
    r"|.*(?:\) ?\{|[)\]];|; ?\})$|return(?: \S+)?;$"
    r"|(?:if|elif|for|while|def|class|with|else|try|except)\b(?:.*[(=<>\[_.].*| \w+ in \w+| [A-Z]\w*)?:$"
)
_SYMBOL = regex.compile(r"\S=|=\S|[{}|\\]|\w(?:\((?!e?s\))|\[)|\( |::|->|&&|;$")
_PLAIN_WORD = regex.compile(r"[(\"'*]*(?:[@#]\w+|\p{L}\p{Ll}*|\p{Lu}+)(?:['’/-]\p{L}+)*[)\"'*]*[.,;:!?]*")
_INLINE = regex.compile(r"`[^`]+`|\{{1,2}\w+\}+|\b\w{2,12}://\S+")  # code in these forms sits inside prose
_INDENTED_PROSE = regex.compile(r"\s*(?:[-*•] |\d+[.)] |(?=\p{Lu}\p{Ll}*[ ,'](?s:.*)[.!?]\s*\Z))[^={}<>|\\_]*")
_LONGEST_STATEMENT = 300  # characters
# What may be a command: the rest of a line, from a lower-case word at its start or after a colon or a list's marker.
_REST_OF_LINE = regex.compile(r"(?m)(?<=: |^ {0,8}(?:[-*•] |\d\d?[.)] )?)[a-z][^\r\n]{0,300}(?=\r?$)")
_SHELL_SYNTAX = regex.compile(r" (?:--?[A-Za-z]|-\d+ |&& )")  # a lone "-1" is a reviewer's vote
_ARGUMENT_IN_QUOTES = regex.compile(r" \"[^\"]*\"| '[^']*'")
_MOST_WORDS = 8  # in a command that has no flag


def code_lines(lines: Sequence[str], language: Language) -> set[int]:
    """The numbers of the lines of code. Indented sentences and lists are prose, as is an indent that opens the text."""
    found = {number for number, line in enumerate(lines) if _is_bare_code(line.strip(), language)}
    found.update(_displayed_commands([line.strip() for line in lines], language))
    if any(line.startswith(("    ", "\t")) or "```" in line or "~~~" in line for line in lines):
        from markdown_it import MarkdownIt  # most messages have no block of code, and can start without it

        parser = MarkdownIt("zero").enable(["code", "fence", "list"]).disable(["inline", "text_join"])
        for block in parser.parse("\n".join(lines)):
            is_indented_code = block.type == "code_block" and not _INDENTED_PROSE.fullmatch(block.content)
            if block.map and (block.type == "fence" or (is_indented_code and any(lines[: block.map[0]]))):
                found.update(range(*block.map))
    for number in (*range(len(lines)), *reversed(range(len(lines)))):
        if not found.isdisjoint((number - 1, number + 1)) and _continues_code(lines[number]):
            found.add(number)
    return found


def command_spans(text: str, language: Language) -> list[tuple[int, int]]:
    """Where a shell command runs to the end of a line, as in "Try this: git push --force"."""
    rests = _REST_OF_LINE.finditer(text, overlapped=True)
    return [rest.span() for rest in rests if _is_command(rest[0].rstrip(), language)]


def _is_command(text: str, language: Language) -> bool:
    """Whether it has a flag or "&&", and no sign of a sentence."""
    return _SHELL_SYNTAX.search(_ARGUMENT_IN_QUOTES.sub("", text)) is not None and not _may_be_sentence(text, language)


def _may_be_sentence(text: str, language: Language) -> bool:
    """Whether it has a capital first letter, punctuation, a swear word or a function word.

    A subcommand may be a particle, as in "docker compose up", so one is allowed as the last word before any flags.
    """
    text = _ARGUMENT_IN_QUOTES.sub("", text)
    if not text[:1].islower() or regex.search(r"\w[.,:!?]+(?: |$)", text):
        return True
    words = plain_form(text).split()
    last = len([*takewhile(lambda word: word[0] not in "-&", words)]) - 1
    return any(
        language.is_profane(word) or (language.is_grammatical(word) and not (0 < at == last and _is_particle(word)))
        for at, word in enumerate(words)
    )


def _is_particle(word: str) -> bool:
    """Whether it is an adverb that can stand alone, like "up" or "off". The dictionary gives "to" no other role."""
    return {"ADV"} < parts_of_speech(word).keys()


def _displayed_commands(lines: Sequence[str], language: Language) -> Iterator[int]:
    """The numbers of the commands that only their place shows to be commands, such as "make clean".

    A writer who begins sentences with a capital has a reason to begin a line without one. So lines in lower case are
    commands if a colon introduces them or whole sentences surround them, and all of them look the part. Anywhere else
    they count as prose, since a rude remark that is never read would pass for polite.
    """
    filled = [number for number, line in enumerate(lines) if line]
    runs = [[*run] for _, run in groupby(filled, lambda number: lines[number][0].islower())]
    for before, run, after in zip(runs, runs[1:], [*runs[2:], None], strict=False):
        lead, next_line = lines[before[-1]], lines[after[0]] if after else ""
        is_surrounded = lead[-1] in ".!?" and next_line[:1].isupper() and regex.search(r"\w[.!?:]", next_line)
        is_set_off = lines[run[0]][0].islower() and " " in lines[run[0]] and (lead[-1] == ":" or is_surrounded)
        if is_set_off and all(_looks_like_command(lines[number], language) for number in run):
            yield from run


def _looks_like_command(line: str, language: Language) -> bool:
    """A command begins with a program's name, where a remark such as "sloppy work" begins with an adjective."""
    if len(line) > _LONGEST_STATEMENT or _may_be_sentence(line, language):
        return False
    program, *arguments = _ARGUMENT_IN_QUOTES.sub("", line).split()
    is_short = len(arguments) < _MOST_WORDS and language.code == "en"  # the dictionary is English
    return _is_command(line, language) or (is_short and {"ADJ", "ADV"}.isdisjoint(parts_of_speech(program)))


def _continues_code(line: str) -> bool:
    """A short indented line, such as " pass", that does not read as a sentence."""
    words = line.split()
    return bool(words) and line[0].isspace() and len(words) <= 4 and not (words[0].istitle() or line[-1] in ".!?")


def _is_bare_code(line: str, language: Language) -> bool:
    """Whether the line looks like a command or a statement, or has code's symbols and is less than half plain words."""
    if len(line) <= _LONGEST_STATEMENT and _is_command(line, language):
        return True
    if len(line) <= _LONGEST_STATEMENT and _STATEMENT.match(line) and not _reads_as_prose(line, least=0.75):
        return True
    return _SYMBOL.search(_INLINE.sub("x", line)) is not None and not _reads_as_prose(line, least=0.5, words=1)


def _reads_as_prose(line: str, least: float, words: int = 8) -> bool:
    """Whether the line has at least `words` words, and at least the share `least` of them are plain words."""
    chunks = _INLINE.sub("x", line).split()
    return len(chunks) >= words and sum(bool(_PLAIN_WORD.fullmatch(chunk)) for chunk in chunks) >= least * len(chunks)
