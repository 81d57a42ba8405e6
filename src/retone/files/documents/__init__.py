"""Editing a file in place, so that only its prose changes. The document formats share this code.

A sentence that is wrapped over lines, or split by formatting, is one sentence. In Markdown and HTML every other byte
stays, except the marks of an emphasis that is left empty, and a line break between deleted words. A new letter is
written as a character reference if the encoding might lack it.

Mathematics is TeX between its usual marks. Template code is that of Liquid, Jinja, Hugo, ERB and PHP, and MDX's
imports. In Word, a heading is known by its style or its outline level, and rejecting the tracked changes gives the
original.
"""
