"""Tiny models, built on the spot, over a small language of reviews."""

import random

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from retone.drafters.prompts import request
from retone.training.fit import fit

THINGS = ["soup", "waiter", "room", "movie", "service", "food", "staff", "hotel", "book", "bed", "evening", "pasta"]
WORDS = {
    "negative": ["bad", "awful", "terrible", "cold", "rude", "dirty", "slow", "horrible"],
    "positive": ["good", "great", "excellent", "warm", "kind", "clean", "amazing", "lovely"],
    "neutral": ["here", "there", "open", "blue", "near", "inside"],
}
OTHER_WORDS = (
    "the a an was is were it we i and but very not never came paid by card on at hi team this damn once upon time"
)
SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
WINDOW = 64


def sentences(label, count, rng):
    def clause():
        return f"{rng.choice(['the', 'this', 'a'])} {rng.choice(THINGS)} was {rng.choice(['', 'very '])}{word()}"

    def word():
        return rng.choice(WORDS[label])

    shapes = [
        lambda: f"{clause()}.",
        lambda: f"{clause()} and {clause()}.",
        lambda: f"we paid by card. {clause()}. we came on time.",
        lambda: f"it was an {word()} {rng.choice(THINGS)}",
        word,
    ]
    return [rng.choice(shapes)() for _ in range(count)]


def corpus():
    rng = random.Random(0)
    return [OTHER_WORDS, *(text for label in WORDS for text in sentences(label, 100, rng))]


def wordpiece():
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,!?'-", *letters, *(f"##{letter}" for letter in letters)]
    pieces += ["##ly", "##ing", *THINGS, *OTHER_WORDS.split(), *(word for words in WORDS.values() for word in words)]
    vocab = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    return transformers.BertTokenizer(vocab=vocab, do_lower_case=True, model_max_length=WINDOW)


def trained_tokenizer(kind, window=WINDOW, *, markers=True):
    """A byte-level BPE or a SentencePiece-style unigram tokenizer."""
    special = ["<pad>", "<s>", "</s>", "<unk>", "<mask>"]
    if kind == "bpe":
        backend = Tokenizer(models.BPE())
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=520, special_tokens=special, initial_alphabet=alphabet, show_progress=False
        )
    else:
        backend = Tokenizer(models.Unigram())
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        trainer = trainers.UnigramTrainer(
            vocab_size=200, special_tokens=special, unk_token="<unk>", show_progress=False
        )
    backend.train_from_iterator([variant for text in corpus() for variant in (text, text.capitalize())], trainer)
    if markers:
        backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)])
    names = dict(zip(["pad_token", "bos_token", "eos_token", "unk_token", "mask_token"], special, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=window, **names)


def bert_config(tokenizer, **more):
    dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    return transformers.BertConfig(vocab_size=len(tokenizer), max_position_embeddings=WINDOW, **SIZE, **dropout, **more)


def save(folder, model, tokenizer):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def classifier(labels=("negative", "positive"), tokenizer=None):
    """A classifier that has learnt which of `WORDS` go with which label, and its tokenizer."""
    tokenizer = tokenizer or wordpiece()
    torch.manual_seed(0)
    config = bert_config(tokenizer, id2label=dict(enumerate(labels)), initializer_range=0.1)
    model = transformers.BertForSequenceClassification(config)
    rng = random.Random(0)
    rows = [(text, index) for index, label in enumerate(labels) for text in sentences(label, 400, rng)]
    texts = [rng.choice([text, text.capitalize()]) for text, _ in rows]
    fit(model, tokenizer(texts).input_ids, [index for _, index in rows], pad_id=0, epochs=4, learning_rate=5e-3)
    return model, tokenizer


def language_models(folder):
    """Untrained masked, causal and encoder models, by their keys in the settings."""
    torch.manual_seed(0)
    pieces, bytes_ = wordpiece(), trained_tokenizer("bpe", 128, markers=False)
    causal = transformers.GPT2Config(
        vocab_size=len(bytes_), n_positions=128, n_embd=32, n_layer=2, n_head=2, bos_token_id=1, eos_token_id=2
    )
    masked = save(folder / "masked", transformers.BertForMaskedLM(bert_config(pieces)), pieces)
    return {
        "masked": masked,
        "reader": masked,
        "causal": save(folder / "causal", transformers.GPT2LMHeadModel(causal), bytes_),
        "encoder": save(folder / "encoder", transformers.BertModel(bert_config(pieces)), pieces),
    }


def causal(family):
    """An untrained causal LM, with weights large enough for attention to matter, and its tokenizer."""
    tokenizer = trained_tokenizer("bpe", 128, markers=False)
    shape = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "initializer_range": 0.15}
    if family not in ("gpt2", "bloom"):
        shape |= {"intermediate_size": 128, "num_key_value_heads": 2, "head_dim": 16}
    quirks = {"gemma2": {"final_logit_softcapping": 2.0, "sliding_window": 4}, "granite": {"logits_scaling": 3.0}}
    quirks["smollm3"] = {"no_rope_layers": [1, 0], "use_cache": False}
    quirks["gptj"] = {"rotary_dim": 8}
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **shape, **ids, **quirks.get(family, {}))
    return transformers.AutoModelForCausalLM.from_config(config).eval(), tokenizer


def drafter():
    """A causal LM that has learnt to rewrite "The soup was cold." in the style that a prompt names."""
    model, tokenizer = causal("llama")
    rng, optimizer = random.Random(0), torch.optim.Adam(model.parameters(), 5e-3)

    def example():
        old, new = rng.sample(["negative", "positive"], 2)
        thing = rng.choice(THINGS)
        text, rewrite = (f"The {thing} was {rng.choice(WORDS[label])}." for label in (old, new))
        return f"<s>{request(new, text)} {rewrite}\n"

    for _ in range(200):
        batch = tokenizer([example() for _ in range(16)], padding=True, return_tensors="pt")
        model(batch.input_ids, labels=batch.input_ids.masked_fill(batch.attention_mask == 0, -100)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return model, tokenizer
