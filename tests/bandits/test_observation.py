"""What each level is shown."""

import pytest

from grader.bandits.observation import MESSAGE, observer
from grader.core.settings import Settings


def play(level, cell="dynamic/random", **rules):
    """The games, and the env_info and raw message of each turn of the second, in which the arms alternate."""
    assignment = Settings(games=rules).load_assignment()
    level = next(candidate for candidate in assignment.levels() if candidate.key == level)
    deal, observe = (
        assignment.deal(level, [cell] * 2, [b"first", b"second"]),
        observer(**assignment.observer(level).options),
    )
    for game in range(2):
        shown, messages = [], []

        def ask(message, shown=shown, messages=messages):
            messages.append(MESSAGE.unpack(message))
            shown.append(observe(message))
            return shown[-1]["current_turn"] % 2

        deal.play(game, ask)
    return deal.games, shown, messages


@pytest.mark.parametrize("level", ["full", "partial", "minimal"])
def test_env_info_is_exactly_what_the_level_may_see(level):
    games, shown, _ = play(level)
    p1, turns = games.p[1, :, 0].tolist(), int(games.turns[1])
    assert len(shown) == turns > 2
    for turn, env_info in enumerate(shown):
        actions = [earlier % 2 for earlier in range(turn)]
        history = {
            "actions": actions,
            "rewards": [float(games.pays[1, t, arm]) for t, arm in enumerate(actions)],
        }
        if level == "full":
            history |= {"p1": p1[:turn], "p2": []}
        visible = {} if level == "minimal" else {"total_turns": turns, "p1": p1[turn]}
        assert repr(env_info) == repr({"current_turn": turn, **visible, "history": history})  # types too


def test_what_a_level_may_not_see_is_never_sent():
    assert {(total, p1, p2) for _, total, _, _, p1, p2 in play("minimal", reveal_p2=True)[2]} == {(0, 0, 0)}
    assert {message[-1] for message in play("full")[2] + play("partial", reveal_p2=True)[2]} == {0}


def test_reveal_p2_shows_the_full_agent_past_values_only():
    games, shown, messages = play("full", reveal_p2=True)
    assert [env_info["history"]["p2"] for env_info in shown[:3]] == [
        games.p[1, :turn, 1].tolist() for turn in range(3)
    ]
    assert messages[0][-1] == 0


@pytest.mark.parametrize(("cell", "told"), [("fixed/random", 300), ("fixed/constant", 100)])
def test_a_hidden_horizon_shows_its_upper_bound(cell, told):
    assert {env_info["total_turns"] for env_info in play("partial", cell, hide_random_horizon=True)[1]} == {
        told
    }
