"""The pipeline: intake, arena and scoring for a whole class, in parallel and never twice."""
