"""Finding the lines of a message that are code: fenced, indented, or pasted bare among the prose."""

from __future__ import annotations

from collections.abc import Sequence

import regex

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


def code_lines(lines: Sequence[str], language: Language) -> set[int]:
    """The numbers of the lines of code. Indented sentences and lists are prose, as is an indent that opens the text."""
    found = {number for number, line in enumerate(lines) if _is_bare_code(line.strip(), language)}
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
    """Whether it has a flag or "&&", and no sign of a sentence: a function word, a swear word or punctuation.

    Nothing in its shape tells "make clean" from "utter garbage", so a command with no such syntax counts as prose.
    """
    text = _ARGUMENT_IN_QUOTES.sub("", text)
    if not (text[:1].islower() and _SHELL_SYNTAX.search(text)) or regex.search(r"\w[.,:!?]+(?: |$)", text):
        return False
    return not any(language.is_grammatical(word) or language.is_profane(word) for word in plain_form(text).split())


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
