"""Keeping a writer's British spelling, which a language model tends to turn American."""

from __future__ import annotations

from retone.text.language import Language


def in_spelling_of(source: str, draft: str, language: Language) -> str:
    """Convert the draft to British spelling if the source uses any. Words that appear in the source are kept."""
    if not any(british.search(source) for british, _, _ in language.spellings):
        return draft
    for _, american, letters in language.spellings:
        draft = american.sub(
            lambda word, letters=letters: word[0] if word[0] in source else word[1] + letters + word[2],  # type: ignore[misc]
            draft,
        )
    return draft
