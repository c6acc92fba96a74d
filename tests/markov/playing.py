"""Playing Markov games in this process, through the messages and the observer that grading uses."""

from functools import cache

from grader.core.settings import Settings
from grader.engine.playing.batches import Tally, level_batches
from grader.markov.observation import observer
from tests.support import shipped_ladders

SETTINGS = Settings(assignment="markov")
HOMEWORK = SETTINGS.load_assignment()
LEVELS = {level.key: level for level in HOMEWORK.levels()}


@cache
def batch(level, games, seed=b"a secret for tests"):
    return next(level_batches(SETTINGS, LEVELS[level], seed, games))


def sample(kind):
    (path,) = (HOMEWORK.folder / "samples").glob(f"sample_{kind}_*/agents.py")
    return path.read_text("utf-8")


def agent_in(source, level):
    names = {}
    exec(source, names)
    return names[f"{level}_agent"]


def record_of(deal, agent):
    observe, record = observer(**HOMEWORK.observer(LEVELS[deal.level]).options), []

    def ask(message):
        record[-1].append(int(agent(observe(message))))
        return record[-1][-1]

    for game in range(len(deal.games.turns)):
        record.append([])
        deal.play(game, ask)
    return record


def as_record(deal, arms):
    return [row[:turns] for row, turns in zip(arms, deal.games.turns, strict=True)]


def tally(played, record):
    level = played.deal.level
    counted = Tally(HOMEWORK.cells(LEVELS[level]), shipped_ladders("markov")[level])
    counted.add(played, record)
    return counted


def score(played, record):
    counted = tally(played, record)
    return counted.ladder.score(counted.estimate().loss)
