import ethocode as ec
from ethocode.analyses.tree import described, result_tree
from ethocode.core import Note, NoteKind
from ethocode.io.account import account_lines, record_totals


def test_files_that_were_read_alike_share_a_line():
    sources = [ec.io.Source(path) for path in ("a.csv", "b.csv", "c.csv", "unread.csv")]
    for source, column in zip(sources, ["t", "t", "time"], strict=False):
        source.account.take_columns({"time": column, "trial": None})
    assert account_lines(sources) == [
        {"about": "a.csv and 1 more", "text": "time: column 't'"},
        {"about": "c.csv", "text": "time: column 'time'"},
    ]


def test_what_was_left_out_moves_from_the_notes_to_the_account():
    sources = [ec.io.Source("a.csv", "0"), ec.io.Source("b.csv", "0")]
    notes = [Note("Left out 2 rows.", NoteKind.LEFT_OUT), Note("Sorted.", NoteKind.ALTERED)]
    counts = {"animal": 0, "unit": 1, "trial": 3}
    record_totals(sources, counts, labels={"cue": "BAB"}, response="binary", notes=notes)
    tree = result_tree("fit", {}, settings={}, verdicts=[], notes=notes, sources=sources)
    assert [tuple(line.values()) for line in described(tree, "account")] == [
        ("Read", "1 unit, 3 trials"),
        ("Response", "binary"),
        ("Cue", "A (1), B (2)"),
        ("Left out", "Left out 2 rows."),
    ]
    assert described(tree, "notes") == ["Sorted."]
