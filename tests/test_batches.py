from retone import Request
from retone.batches import in_batches


def sizes(lengths, size):
    return [len(batch) for batch in in_batches((Request("a" * length, "x") for length in lengths), size)]


def test_long_texts_make_smaller_batches():
    assert sizes([10] * 25, 10) == [10, 10, 5]
    assert sizes([700, 700, 5000, 10, 10], 10) == [2, 1, 2]


def test_a_batch_is_given_without_waiting_for_the_next_row():
    def typed():
        yield Request("one", "x")
        raise AssertionError("it waited for a second line")

    assert len(next(in_batches(typed(), 1))) == 1
