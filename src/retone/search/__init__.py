"""The searches that edit a sentence one word or piece at a time: the paper's sampler, its baselines, and keep-best.

With words as units, a sentence has a slot for each word and one for the gap before it, and there is a unit that spells
nothing. An insertion fills a gap, and a deletion empties a word's slot. So each is a replacement with an exact inverse,
and the length is at most twice the source's. A state is thus an edit script, and exp(-U) is a distribution over
scripts: a text that two scripts spell has the weight of both.

With word pieces as units, only replacements are made, and a piece that continues a word cannot begin one.

Where `words` is among the drafters, the default sentiment guide is the SST-2 DistilBERT. It has the gradients that the
search needs, but it knows no neutral text, ratings or emoji.
"""
