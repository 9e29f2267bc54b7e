from veclane.tb.regress import timing


def test_the_shortest_recorded_seed_shows_its_counters():
    seed, counters = min(timing.recorded().items(), key=lambda item: item[1]["cycles"])
    assert timing.measure(seed, "icarus") == counters


def test_a_change_of_one_cycle_fails(monkeypatch, capsys):
    now = timing.recorded()
    late = min(now)
    now[late]["cycles"] += 1
    monkeypatch.setattr(timing, "measure", lambda seed, _: now[seed])
    assert timing.main([]) == 1
    assert f"seed {late}: cycles is {now[late]['cycles']:,}" in capsys.readouterr().out
