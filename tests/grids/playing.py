"""Grid agents played in this process, and scored as `grade` scores them."""

import random

from grader.core.settings import load_settings
from grader.engine.playing.batches import Tally, level_batches
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.grids.gridworld.assignment import Gridworld
from grader.grids.observation import observer

NEW_COURSE = load_settings(Gridworld.folder)


def as_function(kind):
    """The agent that plays each game with a new instance of `kind`."""
    players = []

    def agent(env_info):
        if not env_info["current_turn"]:
            players[:] = [kind(env_info)]
        return players[0].act(env_info)

    return agent


def sample(settings, kind):
    assignment, names = settings.load_assignment(), {}
    (path,) = (assignment.folder / "samples").glob(f"sample_{kind}_*/agent.py")
    exec(path.read_bytes(), names)
    return names[assignment.levels()[0].functions[0]]


def scored(settings, agent, games):
    """Its `Play` on that many games a cell."""
    assignment = settings.load_assignment()
    (level,) = assignment.levels()
    (batch,) = level_batches(settings, level, b"a secret for tests", games)
    observe, record = observer(settings.games.world_type.has_target), []

    def ask(message):
        record[-1].append(agent(observe(message)))
        return record[-1][-1]

    random.seed(0)
    for game in range(len(batch.games)):
        record.append([])
        batch.deal.play(game, ask)
    tally = Tally(assignment.cells(level), ladders_of(load_shipped(settings), settings)[level.key])
    tally.add(batch, record)
    return tally.play(tally.estimate(), sum(map(len, record)))
