"""Turn a customer's message to each of five other intents, under a classifier that is only a Python function.

python benchmarks/demos/topics.py
"""

from retone import Retoner
from retone.models.encoder import SentenceEncoder
from retone.models.runtime import Runtime
from retone.settings.schema import Models

INTENTS = ("refund", "delivery", "password", "invoice", "warranty", "cancellation")
MESSAGES = ["Hello, I still have not received my refund.", "Can you tell me how to reset my password?"]
SHARPNESS = 20


def main():
    encoder = SentenceEncoder(Models().encoder, Runtime())
    intents = encoder.embed([f"A question about my {intent}." for intent in INTENTS])

    def classify(texts):
        return (SHARPNESS * encoder.embed(texts) @ intents.T).softmax(1).tolist()

    for result in Retoner(classify, labels=INTENTS).transfer_many(MESSAGES, "others"):
        for one in result.with_alternatives():
            print(f"| {one.target} | {one.output} | {one.status} |")


if __name__ == "__main__":
    main()
