"""The gridworld assignment: reach a target among obstacles that are felt only from next door."""
