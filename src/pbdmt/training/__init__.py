"""The one trainer, its processes, and the other jobs that run or make a model."""
