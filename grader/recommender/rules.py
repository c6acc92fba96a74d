"""The [games] table of assignment.toml."""

from pydantic import Field, field_validator

from grader.assignment import Floats, Section
from grader.core.settings import each_once
from grader.recommender.users import DriftingUser, RewardType, features
from grader.seeds import derive, uniforms


class Rules(Section):
    """The settings of the recommender's games. The comments in assignment.toml explain each."""

    rewards: tuple[RewardType, ...] = ("continuous", "binary")
    turns: int = Field(10, ge=2, le=100)
    items: int = Field(100, ge=2, le=1000)
    features: int = Field(5, ge=2, le=10)
    obs_std: float = Field(2.0, ge=0.3, le=10)  # with less noise there is nothing to work out
    reward_std: float = Field(0.5, ge=0.1, le=10)
    catalogue: int = Field(0, ge=0)
    reference_plans: bool = False  # a new course's assignment.toml turns it on

    _each_once = field_validator("rewards")(each_once)

    def user(self, reward_type: RewardType) -> DriftingUser:
        """The model of a user who gives this type of reward."""
        return DriftingUser(reward_type, self.reward_std)

    def item_features(self) -> Floats:
        """[item, feature]: the catalogue, which is public and the same in every game."""
        seed = derive(b"public: catalogue", self.catalogue)
        chances = uniforms([seed], "items", self.items * self.features)
        return features(chances.reshape(self.items, self.features))
