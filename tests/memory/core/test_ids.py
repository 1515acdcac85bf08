from memory.core import ids


def test_ids_sort_by_age_and_differ_in_their_short_form():
    made = [ids.new("ctx") for _ in range(200)]
    assert made == sorted(made)
    assert all(ids.is_valid(uid, "ctx") for uid in made)
    assert len(set(map(ids.short, made))) == len(made)
