"""The reliability campaign: hard problems, every solver, and an independent judge."""
